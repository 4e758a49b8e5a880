// Those who played a game within the lookback, by all the points that they ever earned in it.
// One row per user: the platforms are added up, and app_id is the one with the most points.
// Parameters: $app_ids, from find_games; $now; $lookback_days; $limit.
// Result: user_id, app_id, app_name, total_points, times, last.
CYPHER 5
WITH $now - duration({days: $lookback_days}) AS since
MATCH (g:Game)<-[r:PLAYS]-(u)
WHERE g.app_id IN $app_ids
WITH since, u, sum(r.total_points) AS total_points,
     max(CASE WHEN r._stale_since IS NULL THEN r.last ELSE r.timestamps[-1] END) AS last
WHERE last >= since
WITH u, u.user_id AS user_id, total_points, last
ORDER BY total_points DESC, user_id
LIMIT $limit
CALL {
  WITH u
  MATCH (u)-[r:PLAYS]->(g)
  WITH r, g WHERE g.app_id IN $app_ids
  WITH r, g ORDER BY r.total_points DESC, g.app_id
  RETURN head(collect(g)) AS g, sum(r.times) AS times
}
RETURN user_id, g.app_id AS app_id, g.app_name AS app_name, total_points, times, last
ORDER BY total_points DESC, user_id
