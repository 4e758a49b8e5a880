// What the graph holds for the demo's players, to compare with what was sent.
// Parameters: $prefix, the start of a demo player's id.
// Result: a row per PLAYS edge: user_id, app_id, times, total_points, status.
CYPHER 5
MATCH (user:User)-[plays:PLAYS]->(game:Game)
WHERE user.user_id STARTS WITH $prefix
RETURN user.user_id AS user_id, game.app_id AS app_id,
       plays.times AS times, plays.total_points AS total_points, plays.status AS status
