// The games that somebody played in a span of time. It reads every edge.
// Parameters: $since_ms, $until_ms.
// Result: app_id, app_name, recent_players, last_played_ms.
CYPHER 5
MATCH (g:Game)<-[r:PLAYS]-(u)
WITH g, r, u, r.timestamps AS times
WITH g, CASE
  WHEN times[-1].epochMillis <= $until_ms THEN times[-1].epochMillis
  // What had happened by then may have left the arrays since.
  ELSE reduce(latest = null, t IN times + [r.install_date] + COLLECT {
    MATCH (a:ArchivedMilestone {user_id: u.user_id, app_id: g.app_id})
    USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
    WHERE a.transaction_id IS NOT NULL AND times[0].epochMillis > $until_ms
    RETURN a.timestamp
  } | CASE WHEN coalesce(latest, $since_ms) <= t.epochMillis <= $until_ms THEN t.epochMillis ELSE latest END)
END AS last_ms
WHERE last_ms >= $since_ms
WITH g, count(*) AS recent_players, max(last_ms) AS last_played_ms
RETURN g.app_id AS app_id, g.app_name AS app_name, recent_players, last_played_ms
