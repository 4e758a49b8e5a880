// Users with an open offer whose engagement, and a product whose repurchase likelihood, are both
// above a threshold at $now. One row each, with their best game and product, by the scores' sum.
// It fails if $now is not the present and a user who may qualify has played or bought again since.
// Parameters: $threshold; $now; $lookback_days; $limit.
// Result: user_id, app_id, app_name, play_engagement, total_points, expires_at, product_id, name,
//   repurchase_likelihood.
CYPHER 5
// What is dated `later` or after does not count. For the present it is null, and everything counts.
// A nanosecond is added because one instant sorts later in a named zone than at an offset.
WITH $now - duration({days: $lookback_days}) AS since,
     CASE WHEN abs(timestamp() - $now.epochMillis) >= 60000
       THEN $now + duration({nanoseconds: 1})
     END AS later
MATCH (u:User)
// Cypher cannot raise an error, so the refusal is a text that fails to be read as a time.
WHERE datetime(CASE
  WHEN later IS NULL THEN null
  WHEN EXISTS {
    MATCH (u)-[r:PLAYS]->()
    WITH u, r.timestamps[-1] AS played, r.first AS first, r.completed_at AS completed_at
    WHERE first < later AND played >= since AND coalesce(completed_at >= later, true)
    MATCH (u)-[r:PURCHASED]->()
    WITH r, played, r.last AS bought
    WHERE bought >= since AND (played >= later OR bought >= later)
      AND r.times - size([t IN coalesce(r.timestamps, []) WHERE t >= later]) >= 2
    RETURN r
  } THEN 'Later events bear on this answer. Use playgraph records build --at.'
END) IS NULL
CALL (since, later, u) {
  MATCH (u)-[r:PLAYS]->(g)
  // What has expired by today's expiry had expired then too, unless it had no expiry yet.
  WHERE coalesce(r.expires_at >= $now + duration({nanoseconds: 1}), true)
     OR CASE WHEN later IS NOT NULL THEN r._offered_at_ms[0] > $now.epochMillis END
  WITH r, g, r.timestamps AS t
  WITH r, g, t,
       CASE WHEN size(t) < 2 THEN 0.0 WHEN t[-1] >= $now THEN 1.0
         ELSE 1 / (1 + ($now.epochMillis - t[-1].epochMillis)
           / (toFloat(t[-1].epochMillis - t[0].epochMillis) / (size(t) - 1) + 86400000))
       END AS play_engagement
  WHERE play_engagement > $threshold AND t[-1] >= since
    AND r.valid_at < $now + duration({nanoseconds: 1})
    AND coalesce(r.completed_at >= $now + duration({nanoseconds: 1}), true)
  WITH r, g, play_engagement,
       CASE WHEN later IS NOT NULL AND r._offered_at_ms[-1] > $now.epochMillis
         THEN reduce(latest = null, i IN range(0, size(r._offered_at_ms) - 1) | CASE
           WHEN r._offered_at_ms[i] > $now.epochMillis OR latest.epochMillis > r._offered_until_ms[i]
           THEN latest
           ELSE datetime({epochMillis: r._offered_until_ms[i], timezone: 'Z'})
         END)
         ELSE r.expires_at
       END AS expires_at
  WHERE coalesce(expires_at.epochMillis > $now.epochMillis, true)
  RETURN r AS offer, g, play_engagement, expires_at
  ORDER BY play_engagement DESC, g.app_id
  LIMIT 1
}
CALL (since, later, u) {
  MATCH (u)-[r:PURCHASED]->(p)
  WHERE r.times >= 2
  WITH p, r.last AS last, r.avg_interval_days AS interval_days
  WITH p, last,
       CASE WHEN last >= $now THEN 1.0
         ELSE 1 / (1 + ($now.epochMillis - last.epochMillis) / 86400000.0 / (interval_days + 1))
       END AS likelihood
  WHERE likelihood > $threshold AND last >= since AND coalesce(last < later, true)
  RETURN p, likelihood
  ORDER BY likelihood DESC, p.product_id
  LIMIT 1
}
WITH {user_id: u.user_id, g: g, offer: offer, p: p, play_engagement: play_engagement,
      likelihood: likelihood, expires_at: expires_at} AS row
ORDER BY row.play_engagement + row.likelihood DESC, row.user_id
LIMIT $limit
WITH row, row.p.product_id AS id
// An unmigrated id is base64 of a UUID's bytes or text. Twins come out as the same product_id.
WITH row, id,
     CASE WHEN id =~ '[A-Za-z0-9+/_-]{21}([AQgw]|[A-Za-z0-9+/_-]{22,27})=*'
       THEN [c IN split(replace(replace(replace(id, '=', ''), '-', '+'), '_', '/'), '') |
         size(split('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/', c)[0])]
       ELSE []
     END AS digits
WITH row, id, '0123456789abcdef' AS x,
     [i IN range(0, size(digits) * 3 / 4 - 1) |
       (digits[i * 4 / 3] * 64 + digits[i * 4 / 3 + 1]) / [16, 4, 1][i % 3] % 256] AS bytes
WITH row, id,
     CASE WHEN bytes = [] THEN toLower(replace(id, '-', '')) ELSE reduce(s = '', b IN bytes | s + CASE
       WHEN size(bytes) = 16 THEN substring(x, b / 16, 1) + substring(x, b % 16, 1)
       WHEN b = 45 THEN ''
       WHEN 48 <= b <= 57 THEN substring(x, b - 48, 1)
       WHEN 65 <= b <= 70 OR 97 <= b <= 102 THEN substring(x, b % 32 + 9, 1)
       ELSE '?'
     END) END AS hex
WITH row,
     CASE WHEN hex =~ '[0-9a-f]{32}'
       THEN left(hex, 8) + '-' + substring(hex, 8, 4) + '-' + substring(hex, 12, 4) + '-'
            + substring(hex, 16, 4) + '-' + right(hex, 12)
       ELSE id
     END AS product_id
RETURN row.user_id AS user_id, row.g.app_id AS app_id, row.g.app_name AS app_name,
       row.play_engagement AS play_engagement, row.offer.total_points AS total_points,
       row.expires_at AS expires_at, product_id, row.p.name AS name,
       row.likelihood AS repurchase_likelihood
ORDER BY play_engagement + repurchase_likelihood DESC, user_id
