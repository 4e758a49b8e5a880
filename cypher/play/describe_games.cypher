// Phase 1: stores newer names, platforms and categories on games that lock_games has locked.
// Parameters: $games, each {app_id, changes}.
// Result: none.
CYPHER 5
UNWIND $games AS game
MATCH (g:Game {app_id: game.app_id})
SET g += game.changes
