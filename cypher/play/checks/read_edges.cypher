// Reads the edges of some pairs and sums up their archives, whatever type a property holds.
// Parameters: $pairs, each [app_id, user_id]; $archive_limit, the most entries read for a pair;
//   $earliest and $latest, between which a value counts as a time.
// Result: edges, one list each, with the fields of CheckedEdge, in that order.
//   An edge with mistyped properties has their names and nothing after them.
CYPHER 5
UNWIND $pairs AS pair
MATCH (u:User {user_id: pair[1]})
USING INDEX SEEK u:User(user_id)
MATCH (g:Game {app_id: pair[0]})
USING INDEX SEEK g:Game(app_id)
WITH pair, u, g
MATCH (u)-[r:PLAYS]->(g)
WITH pair, r, r.timestamps AS timestamps, r.transaction_ids AS ids, r.points_earned AS points,
     [r.first, r.valid_at, r.last, r.install_date, r.expires_at, r.completed_at, r.invalid_at,
      r._stale_since] AS dates
WITH pair, r, timestamps, ids, points, dates,
     [i IN range(0, 7) WHERE dates[i] IS NOT NULL AND NOT coalesce($earliest <= dates[i] <= $latest, false) |
       ['first', 'valid_at', 'last', 'install_date', 'expires_at', 'completed_at', 'invalid_at',
        '_stale_since'][i]] +
     [test IN [
       ['timestamps', CASE WHEN timestamps IS :: LIST<ZONED DATETIME> NOT NULL
         THEN all(t IN timestamps WHERE $earliest <= t <= $latest) ELSE false END],
       ['transaction_ids', ids IS :: LIST<STRING> NOT NULL],
       ['points_earned', points IS :: LIST<INTEGER> NOT NULL],
       ['times', r.times IS :: INTEGER NOT NULL],
       ['total_points', r.total_points IS :: INTEGER NOT NULL],
       ['_offered_at_ms and _offered_until_ms', CASE
         WHEN r._offered_at_ms IS :: LIST<INTEGER> NOT NULL AND r._offered_until_ms IS :: LIST<INTEGER> NOT NULL
         THEN size(r._offered_at_ms) = size(r._offered_until_ms)
         ELSE r._offered_at_ms IS NULL AND r._offered_until_ms IS NULL END],
       ['status', r.status IS :: STRING],
       ['is_active', r.is_active IS :: BOOLEAN],
       ['avg_interval_days', r.avg_interval_days IS :: FLOAT],
       ['play_engagement', r.play_engagement IS :: FLOAT]
     ] WHERE NOT test[1] | test[0]] AS mistyped
CALL (pair, ids) {
  MATCH (a:ArchivedMilestone {user_id: pair[1], app_id: pair[0]})
  USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
  WHERE a.transaction_id IS NOT NULL
  WITH a, ids LIMIT $archive_limit
  WITH a.transaction_id IN CASE WHEN ids IS :: LIST<STRING> THEN ids END AS is_in_arrays,
       CASE WHEN $earliest <= a.timestamp <= $latest THEN a.timestamp.epochMillis END AS at_ms,
       CASE WHEN a.points IS :: INTEGER AND 0 <= a.points <= 2147483647 THEN a.points END AS earned
  RETURN [count(*), sum(earned), min(at_ms), max(at_ms), count(CASE WHEN is_in_arrays THEN 1 END),
          count(*) - count(at_ms + earned)] AS archive
}
RETURN collect(pair + [elementId(r), mistyped] + CASE WHEN mistyped <> [] THEN [] ELSE
  [[t IN timestamps | t.epochMillis], ids, points, r.times, r.total_points, r.status, r.is_active,
   r.avg_interval_days, r.play_engagement] + [t IN dates | t.epochMillis] + archive
   + [r._offered_at_ms, r._offered_until_ms]
END) AS edges
