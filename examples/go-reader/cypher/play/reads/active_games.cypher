// A user's offers that are open at $now, whether or not the sweep has run, the most engaging first.
// An offer with no known expiry would stay open for ever, so it is flagged, and counts only if it
// was played within the lookback.
// Parameters: $user_id; $now; $lookback_days; $limit.
// Result: user_id, app_id, app_name, platform, times, total_points, play_engagement, last,
//   expires_at, days_remaining (whole days), expiry_unknown.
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
// A nanosecond is added because one instant sorts later in a named zone than at an offset.
WITH g, r, r.timestamps[-1] AS last, size(r.timestamps) - 1 AS gaps
WHERE r.valid_at < $now + duration({nanoseconds: 1})
  AND (r.completed_at IS NULL OR r.completed_at >= $now + duration({nanoseconds: 1}))
  AND coalesce(r.expires_at >= $now + duration({nanoseconds: 1}),
               last >= $now - duration({days: $lookback_days}))
WITH g, r, last,
     CASE WHEN gaps > 0
       THEN (last.epochMillis - r.timestamps[0].epochMillis) / 86400000.0 / gaps
     END AS interval_days,
     CASE WHEN last < $now
       THEN ($now.epochMillis - last.epochMillis) / 86400000.0 ELSE 0.0
     END AS idle_days
RETURN $user_id AS user_id, g.app_id AS app_id, g.app_name AS app_name, g.platform AS platform,
       r.times AS times, r.total_points AS total_points,
       coalesce(1 / (1 + idle_days / (interval_days + 1)), 0.0) AS play_engagement,
       last, r.expires_at AS expires_at,
       (r.expires_at.epochMillis - $now.epochMillis) / 86400000 AS days_remaining,
       r.expires_at IS NULL AS expiry_unknown
ORDER BY play_engagement DESC, app_id
LIMIT $limit
