// The edges of some pairs, as records/edges gives those of whole users.
// Parameters: $pairs, each [user_id, app_id].
// Result: a row per edge. Times are epoch milliseconds.
CYPHER 5
UNWIND $pairs AS pair
MATCH (u:User {user_id: pair[0]})
MATCH (g:Game {app_id: pair[1]})
CALL (u, g) {
  MATCH (u)-[r:PLAYS]->(g)
  RETURN r
}
WITH pair[0] AS user_id, pair[1] AS app_id, properties(r) AS edge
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
