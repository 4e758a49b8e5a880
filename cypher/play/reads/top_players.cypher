// Those who played a game within the lookback, by all the points that they had earned in it by $now.
// One row per user: the platforms are added up, and app_id is the one with the most points.
// Parameters: $app_ids, from find_games; $now; $lookback_days; $limit.
// Result: user_id, app_id, app_name, total_points, times, last.
CYPHER 5
WITH COLLECT { MATCH (g:Game) WHERE g.app_id IN $app_ids RETURN g } AS games,
     abs(timestamp() - $now.epochMillis) < 60000 AS is_present
CALL (games, is_present) {
  // Some of the players show how many points the leaders have at least. Over twice the limit reach
  // this floor, in case reversals take some below it meanwhile.
  CALL (games, is_present) {
    UNWIND CASE WHEN is_present THEN games ELSE [] END AS g
    CALL (g) {
      MATCH (g)<-[r:PLAYS]-()
      WITH r LIMIT 15000
      WITH r, r.total_points AS points ORDER BY points DESC
      WITH points WHERE r.timestamps[-1] >= $now - duration({days: $lookback_days})
      WITH points SKIP $limit
      RETURN points SKIP $limit LIMIT 1
    }
    RETURN coalesce(max(points), 0) AS floor
  }
  // Whoever reaches it has, on some platform, that platform's share of it.
  WITH games, is_present, floor, reduce(n = 1, g IN games | n + COUNT { (g)<-[:PLAYS]-() }) AS edges
  UNWIND CASE WHEN is_present THEN games ELSE [] END AS g
  WITH games, g, toInteger(1.0 * floor * COUNT { (g)<-[:PLAYS]-() } / edges) AS share
  MATCH (g)<-[r:PLAYS]-(u)
  WHERE r.total_points >= share
  WITH DISTINCT games, u
  CALL (games, u) {
    MATCH (u)-[r:PLAYS]->(g) WHERE g IN games
    RETURN sum(r.total_points) AS total_points
  }
  WITH u, total_points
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
  RETURN u.user_id AS user_id, g, total_points, times, last
  ORDER BY total_points DESC, user_id
  LIMIT $limit
  UNION ALL
  UNWIND CASE WHEN is_present THEN [] ELSE games END AS g
  MATCH (g)<-[edge:PLAYS]-(u)
  WITH u, g, edge, properties(edge) AS r, $now.epochMillis AS until_ms
  // `r` becomes the edge as it was at until_ms. Only an edge with later entries is recounted.
  WITH u, g, edge, r, until_ms, r.timestamps[-1].epochMillis > until_ms AS has_later,
       CASE WHEN r.install_date.epochMillis <= until_ms THEN r.install_date END AS installed
  WHERE r.first.epochMillis <= until_ms
  CALL (u, g, edge, r, until_ms, has_later) {
    UNWIND CASE WHEN has_later THEN [g.app_id] ELSE [] END AS app_id
    // A write can move an entry either way meanwhile, so the arrays are read before and after the archive.
    CALL (u, edge, r, app_id) {
      UNWIND range(0, size(r.timestamps) - 1) AS i
      RETURN r.transaction_ids[i] AS id, r.timestamps[i] AS at, r.points_earned[i] AS points
      UNION ALL
      MATCH (a:ArchivedMilestone {user_id: u.user_id, app_id: app_id})
      USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
      WHERE a.transaction_id IS NOT NULL
      RETURN a.transaction_id AS id, a.timestamp AS at, a.points AS points
      UNION ALL
      WITH properties(edge) AS again
      UNWIND range(0, size(again.timestamps) - 1) AS i
      RETURN again.transaction_ids[i] AS id, again.timestamps[i] AS at, again.points_earned[i] AS points
    }
    WITH id, head(collect(at)) AS at, head(collect(points)) AS points
    WITH id, at, points ORDER BY at
    WHERE id <> 'install' AND at.epochMillis <= until_ms
    RETURN collect(at) AS earned_at, sum(points) AS earned
  }
  WITH u, g, r {
    .first, .valid_at, .completed_at, install_date: installed,
    times: CASE WHEN has_later THEN size(earned_at) ELSE r.times END,
    total_points: CASE WHEN has_later THEN earned ELSE r.total_points END,
    timestamps: CASE
      WHEN NOT has_later THEN r.timestamps
      WHEN installed IS NULL OR size(earned_at) >= 50 THEN earned_at[-50..]
      ELSE [t IN earned_at WHERE t < installed] + [installed] + [t IN earned_at WHERE t >= installed]
    END,
    expires_at: CASE WHEN r._offered_at_ms[-1] > until_ms
      THEN reduce(latest = null, i IN range(0, size(r._offered_at_ms) - 1) | CASE
        WHEN r._offered_at_ms[i] > until_ms OR latest.epochMillis > r._offered_until_ms[i] THEN latest
        ELSE datetime({epochMillis: r._offered_until_ms[i], timezone: 'Z'})
      END)
      ELSE r.expires_at
    END
  } AS r
  WITH u, g, r.total_points AS points, r.times AS times, r.timestamps[-1] AS last
  ORDER BY points DESC, g.app_id
  WITH u, head(collect(g)) AS g, sum(points) AS total_points, sum(times) AS times, max(last) AS last
  WHERE last >= $now - duration({days: $lookback_days})
  RETURN u.user_id AS user_id, g, total_points, times, last
}
RETURN user_id, g.app_id AS app_id, g.app_name AS app_name, total_points, times, last
ORDER BY total_points DESC, user_id
LIMIT $limit
