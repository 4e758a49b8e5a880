// A few archived milestones of each pair, for the idempotency check to replay.
// Parameters: $pairs, each [app_id, user_id]; $limit, for each pair.
// Result: app_id, user_id, at_ms, transaction_id, points.
CYPHER 5
UNWIND $pairs AS pair
CALL (pair) {
  MATCH (a:ArchivedMilestone {user_id: pair[1], app_id: pair[0]})
  USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
  WHERE a.transaction_id IS NOT NULL
  WITH a WHERE a.transaction_id IS :: STRING
  RETURN a LIMIT $limit
}
RETURN pair[0] AS app_id, pair[1] AS user_id, a.timestamp.epochMillis AS at_ms,
       a.transaction_id AS transaction_id, a.points AS points
