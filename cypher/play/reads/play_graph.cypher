// GetPlayGraph: the games in which a user was active within the lookback, the latest first.
// Every value is that of $now. Status and engagement are computed from what Phase 1 stores, so they
// are right before a sweep, a refresh or Phase 2 has run.
// Parameters: $user_id; $now; $lookback_days; $limit.
// Result: user_id, app_id, app_name, platform, app_category, status, is_active, times,
//   total_points, play_engagement, avg_interval_days, first, last, install_date, expires_at,
//   completed_at, invalid_at.
CYPHER 5
MATCH (u:User {user_id: $user_id})-[edge:PLAYS]->(g:Game)
USING INDEX SEEK u:User(user_id)
WITH g, edge, properties(edge) AS r
// A read for the present also counts what is stamped ahead of the clock.
WITH g, edge, r,
     CASE WHEN abs(timestamp() - $now.epochMillis) < 60000 AND r.timestamps[-1].epochMillis > timestamp()
       THEN r.timestamps[-1].epochMillis ELSE $now.epochMillis
     END AS until_ms
// `r` becomes the edge as it was at until_ms. Only an edge with later entries is recounted.
WITH g, edge, r, until_ms, r.timestamps[-1].epochMillis > until_ms AS has_later,
     CASE WHEN r.install_date.epochMillis <= until_ms THEN r.install_date END AS installed
WHERE r.first.epochMillis <= until_ms
CALL (g, edge, r, until_ms, has_later) {
  UNWIND CASE WHEN has_later THEN [g.app_id] ELSE [] END AS app_id
  // A write can move an entry either way meanwhile, so the arrays are read before and after the archive.
  CALL (edge, r, app_id) {
    UNWIND range(0, size(r.timestamps) - 1) AS i
    RETURN r.transaction_ids[i] AS id, r.timestamps[i] AS at, r.points_earned[i] AS points
    UNION ALL
    MATCH (a:ArchivedMilestone {user_id: $user_id, app_id: app_id})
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
WITH g, r {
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
WITH g, r, r.timestamps[-1] AS last, size(r.timestamps) - 1 AS gaps
WHERE last >= $now - duration({days: $lookback_days})
// A nanosecond is added because one instant sorts later in a named zone than at an offset.
WITH g, r, last, gaps,
     CASE WHEN gaps > 0
       THEN (last.epochMillis - r.timestamps[0].epochMillis) / 86400000.0 / gaps ELSE 0.0
     END AS interval_days,
     CASE WHEN last < $now
       THEN ($now.epochMillis - last.epochMillis) / 86400000.0 ELSE 0.0
     END AS idle_days,
     CASE
       WHEN r.completed_at < $now + duration({nanoseconds: 1}) THEN 'completed'
       WHEN r.expires_at < $now + duration({nanoseconds: 1}) THEN 'expired'
       ELSE 'active'
     END AS status
RETURN $user_id AS user_id, g.app_id AS app_id, g.app_name AS app_name, g.platform AS platform,
       g.app_category AS app_category, status, status = 'active' AS is_active,
       r.times AS times, r.total_points AS total_points,
       CASE WHEN gaps > 0 THEN 1 / (1 + idle_days / (interval_days + 1)) ELSE 0.0 END
         AS play_engagement,
       interval_days AS avg_interval_days, r.first AS first, last, r.install_date AS install_date,
       r.expires_at AS expires_at,
       CASE WHEN status = 'completed' THEN r.completed_at END AS completed_at,
       CASE
         WHEN status = 'active' THEN null
         WHEN r.completed_at IS NULL OR r.expires_at < r.completed_at THEN r.expires_at
         ELSE r.completed_at
       END AS invalid_at
ORDER BY last DESC, app_id
LIMIT $limit
