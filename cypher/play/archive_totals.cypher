// Phase 1: adds up the archives of edges that may have lost milestones. The edges are locked.
// Parameters: $pairs, each [app_id, user_id].
// Result: app_id, user_id, times, points.
CYPHER 5
UNWIND $pairs AS pair
CALL (pair) {
  MATCH (a:ArchivedMilestone {user_id: pair[1], app_id: pair[0]})
  USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
  WHERE a.transaction_id IS NOT NULL
  RETURN count(a) AS times, sum(CASE WHEN a.points IS :: INTEGER THEN a.points END) AS points
}
RETURN pair[0] AS app_id, pair[1] AS user_id, times, points
