// These users' edges: the stored facts and the arrays, without what Phase 2 derives from them.
// Parameters: $user_ids.
// Result: a row per edge, ordered by user and game. Times are epoch milliseconds.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (:User {user_id: user_id})-[r:PLAYS]->(g:Game)
// One read of all properties, so that the arrays come from the same version of the edge.
WITH user_id, g.app_id AS app_id, properties(r) AS edge
RETURN user_id, app_id,
       edge.times AS times,
       edge.total_points AS total_points,
       edge.first.epochMillis AS first,
       edge.install_date.epochMillis AS install_date,
       edge.expires_at.epochMillis AS expires_at,
       edge.completed_at.epochMillis AS completed_at,
       edge._offered_at_ms AS offered_at,
       edge._offered_until_ms AS offered_until,
       [moment IN coalesce(edge.timestamps, []) | moment.epochMillis] AS timestamps,
       coalesce(edge.transaction_ids, []) AS transaction_ids,
       coalesce(edge.points_earned, []) AS points_earned
ORDER BY user_id, app_id
