// One user in both domains: what they played, bought and visited within the lookback, the latest
// first, and their categories and communities of all time. Every value is that of $now.
// It fails if $now is not the present and the user has bought something since.
// Parameters: $user_id; $now; $lookback_days; $limit, which holds for each list.
// Result: no row for an unknown user, else user_id, timezone, and the lists
//   games {app_id, app_name, platform, status, times, total_points, play_engagement, last},
//   products {product_id, name, brand, category, times, repurchase_likelihood, last},
//   retailers {retailer_id, name, frequency, last_visit}, categories {name, purchase_count},
//   communities {community_id, name}.
CYPHER 5
MATCH (u:User {user_id: $user_id})
USING INDEX SEEK u:User(user_id)
WITH collect(u) AS copies, max(u.timezone) AS timezone
WHERE copies <> []
// A nanosecond is added because one instant sorts later in a named zone than at an offset.
WITH copies, timezone, $now - duration({days: $lookback_days}) AS since,
     CASE WHEN abs(timestamp() - $now.epochMillis) >= 60000
       THEN $now + duration({nanoseconds: 1})
     END AS later
// Cypher cannot raise an error, so the refusal is a text that fails to be read as a time.
WHERE datetime(CASE
  WHEN later IS NULL THEN null
  WHEN any(u IN copies WHERE EXISTS {
    (u)-[r:PURCHASED|SHOPS_AT]->() WHERE coalesce(r.last, r.last_visit) >= later
  }) THEN 'Later events bear on this answer. Use playgraph records build --at.'
END) IS NULL
CALL (copies, since) {
  UNWIND copies AS u
  MATCH (u)-[edge:PLAYS]->(g)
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
  WITH r, g, r.timestamps AS t
  WHERE t[-1] >= since
  WITH r, g, t[-1] AS last,
       CASE WHEN size(t) < 2 THEN 0.0 WHEN t[-1] >= $now THEN 1.0
         ELSE 1 / (1 + ($now.epochMillis - t[-1].epochMillis)
           / (toFloat(t[-1].epochMillis - t[0].epochMillis) / (size(t) - 1) + 86400000))
       END AS play_engagement
  ORDER BY last DESC, g.app_id
  LIMIT $limit
  RETURN collect(g {
    .app_id, .app_name, .platform, play_engagement, last,
    times: r.times, total_points: r.total_points,
    status: CASE
      WHEN r.completed_at < $now + duration({nanoseconds: 1}) THEN 'completed'
      WHEN r.expires_at < $now + duration({nanoseconds: 1}) THEN 'expired'
      ELSE 'active'
    END
  }) AS games
}
CALL (copies, since) {
  UNWIND copies AS u
  MATCH (u)-[r:PURCHASED]->(p)
  WITH r, p, p.product_id AS id
  // An unmigrated id is base64 of a UUID's bytes or text. Twins come out as the same product_id.
  WITH r, p, id,
       CASE WHEN id =~ '[A-Za-z0-9+/_-]{21}([AQgw]|[A-Za-z0-9+/_-]{22,27})=*'
         THEN [c IN split(replace(replace(replace(id, '=', ''), '-', '+'), '_', '/'), '') |
           size(split('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/', c)[0])]
         ELSE []
       END AS digits
  WITH r, p, id, '0123456789abcdef' AS x,
       [i IN range(0, size(digits) * 3 / 4 - 1) |
         (digits[i * 4 / 3] * 64 + digits[i * 4 / 3 + 1]) / [16, 4, 1][i % 3] % 256] AS bytes
  WITH r, p, id,
       CASE WHEN bytes = [] THEN toLower(replace(id, '-', '')) ELSE reduce(s = '', b IN bytes | s + CASE
         WHEN size(bytes) = 16 THEN substring(x, b / 16, 1) + substring(x, b % 16, 1)
         WHEN b = 45 THEN ''
         WHEN 48 <= b <= 57 THEN substring(x, b - 48, 1)
         WHEN 65 <= b <= 70 OR 97 <= b <= 102 THEN substring(x, b % 32 + 9, 1)
         ELSE '?'
       END) END AS hex
  WITH r, p,
       CASE WHEN hex =~ '[0-9a-f]{32}'
         THEN left(hex, 8) + '-' + substring(hex, 8, 4) + '-' + substring(hex, 12, 4) + '-'
              + substring(hex, 16, 4) + '-' + right(hex, 12)
         ELSE id
       END AS product_id
  ORDER BY p.category = 'UNCATEGORIZED', p.category, p.name STARTS WITH 'Product ', p.name
  WITH product_id, head(collect(p)) AS p, collect(r) AS edges, max(r.last) AS last
  WHERE last >= since
  // Twins and copies hold one history between them, in which a receipt counts once.
  CALL (edges) {
    UNWIND CASE WHEN size(edges) > 1 THEN edges ELSE [] END AS r
    WITH r.receipt_ids AS receipt_ids, r.timestamps AS timestamps
    UNWIND range(0, size(receipt_ids) - 1) AS i
    RETURN count(*) - count(DISTINCT receipt_ids[i]) AS repeats, min(timestamps[i]) AS first,
           count(DISTINCT receipt_ids[i]) AS listed
  }
  WITH product_id, p, last, reduce(n = -repeats, r IN edges | n + r.times) AS times,
       CASE WHEN listed > 1
         THEN (last.epochMillis - first.epochMillis) / 86400000.0 / (listed - 1)
         ELSE edges[0].avg_interval_days
       END AS interval_days
  WITH product_id, p, last, times,
       CASE WHEN last >= $now THEN 1.0
         ELSE 1 / (1 + ($now.epochMillis - last.epochMillis) / 86400000.0 / (interval_days + 1))
       END AS likelihood
  ORDER BY last DESC, product_id
  LIMIT $limit
  RETURN collect(p {
    product_id, .name, .brand, .category, times, last,
    repurchase_likelihood: CASE WHEN times < 2 THEN 0.0 ELSE likelihood END
  }) AS products
}
CALL (copies, since) {
  UNWIND copies AS u
  MATCH (u)-[s:SHOPS_AT]->(t)
  WHERE s.last_visit >= since
  WITH t.retailer_id AS retailer_id, max(t.name) AS name, max(s.frequency) AS frequency,
       max(s.last_visit) AS last_visit
  ORDER BY last_visit DESC, retailer_id
  LIMIT $limit
  RETURN collect({
    retailer_id: retailer_id, name: name, frequency: frequency, last_visit: last_visit
  }) AS retailers
}
CALL (copies) {
  UNWIND copies AS u
  MATCH (u)-[s:SHOPS_IN]->(c)
  WITH c.name AS name, max(s.purchase_count) AS purchase_count
  ORDER BY purchase_count DESC, name
  LIMIT $limit
  RETURN collect({name: name, purchase_count: purchase_count}) AS categories
}
CALL (copies) {
  UNWIND copies AS u
  MATCH (u)-[:MEMBER_OF]->(m)
  WITH m.community_id AS community_id, max(m.name) AS name
  ORDER BY community_id
  LIMIT $limit
  RETURN collect({community_id: community_id, name: name}) AS communities
}
RETURN $user_id AS user_id, timezone, games, products, retailers, categories, communities
