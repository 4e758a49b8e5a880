// Phase 1: creates the batch's games, locks them in the order given, and reads them.
// Parameters: $app_ids, sorted, so that two writers cannot hold each other's games.
// Result: game, a map of its properties.
CYPHER 5
UNWIND $app_ids AS app_id
MERGE (g:Game {app_id: app_id})
SET g._lock = true
REMOVE g._lock
RETURN properties(g) AS game
