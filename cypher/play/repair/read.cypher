// Reads what a pair's derived values follow from. The pairs are locked.
// Parameters: $pairs, each [app_id, user_id]; $earliest and $latest, between which a value counts
//   as a time.
// Result: app_id; user_id; edges, each [element id, whether all of these have their types, epoch
//   milliseconds, transaction ids, points, [install, expiry, completion, _offered_at_ms,
//   _offered_until_ms], [times, total_points,
//   first, last, _gap]]; archived, each [epoch milliseconds, transaction id, points]. A value of
//   the wrong type is null.
CYPHER 5
UNWIND $pairs AS pair
RETURN pair[0] AS app_id, pair[1] AS user_id, COLLECT {
  MATCH (u:User {user_id: pair[1]})-[r:PLAYS]->(g)
  USING INDEX SEEK u:User(user_id)
  WITH r, g WHERE CASE WHEN g:Game THEN g.app_id END = pair[0]
  WITH r, [r.install_date, r.expires_at, r.completed_at] AS dates
  WITH r, dates, CASE
    WHEN r.timestamps IS :: LIST<ZONED DATETIME> NOT NULL
      AND r.transaction_ids IS :: LIST<STRING> NOT NULL
      AND r.points_earned IS :: LIST<INTEGER> NOT NULL
      AND r._offered_at_ms IS :: LIST<INTEGER> AND r._offered_until_ms IS :: LIST<INTEGER>
    THEN size(coalesce(r._offered_at_ms, [])) = size(coalesce(r._offered_until_ms, []))
      AND all(t IN r.timestamps + dates WHERE t IS NULL OR coalesce($earliest <= t <= $latest, false))
    ELSE false
  END AS is_typed
  RETURN [elementId(r), is_typed] + CASE WHEN NOT is_typed THEN [] ELSE [
    [t IN r.timestamps | t.epochMillis], r.transaction_ids, r.points_earned,
    [t IN dates | t.epochMillis] + [r._offered_at_ms, r._offered_until_ms],
    [n IN [r.times, r.total_points] | CASE WHEN n IS :: INTEGER THEN n END]
      + [t IN [r.first, r.last] | CASE WHEN $earliest <= t <= $latest THEN t.epochMillis END]
      + [r._gap]
  ] END
} AS edges, COLLECT {
  MATCH (a:ArchivedMilestone {user_id: pair[1], app_id: pair[0]})
  USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
  WHERE a.transaction_id IS NOT NULL
  RETURN [
    CASE WHEN $earliest <= a.timestamp <= $latest THEN a.timestamp.epochMillis END,
    CASE WHEN a.transaction_id IS :: STRING THEN a.transaction_id END,
    CASE WHEN a.points IS :: INTEGER THEN a.points END
  ]
} AS archived
