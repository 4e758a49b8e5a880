// Those who played a game within the lookback, by all the points that they ever earned in it.
// One row per user: the platforms are added up, and app_id is the one with the most points.
// Parameters: $app_ids, from find_games; $now; $lookback_days; $limit.
// Result: user_id, app_id, app_name, total_points, times, last.
CYPHER 5
MATCH (g:Game)<-[r:PLAYS]-(u)
WHERE g.app_id IN $app_ids
WITH u, sum(r.total_points) AS total_points
// Sorted before anything else is read, so that the rest is done only for the leaders.
ORDER BY total_points DESC
CALL (u) {
  MATCH (u)-[r:PLAYS]->(g)
  WITH r, g ORDER BY r.total_points DESC, g.app_id
  WITH r, g WHERE g.app_id IN $app_ids
  RETURN head(collect(g)) AS g, sum(r.times) AS times, max(r.timestamps[-1]) AS last
}
WITH u, g, total_points, times, last
WHERE last >= $now - duration({days: $lookback_days})
RETURN u.user_id AS user_id, g.app_id AS app_id, g.app_name AS app_name, total_points, times, last
ORDER BY total_points DESC, user_id
LIMIT $limit
