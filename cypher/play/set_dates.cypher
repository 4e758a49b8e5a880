// Phase 1: stores the dates of edges that lock_edges has locked, and marks them stale.
// Parameters: $edges, each [element id, dates, _offered_at_ms, _offered_until_ms]; $now, or null for no
//   mark. dates lists the first entry, the install, the latest expiry and the completion, in epoch
//   milliseconds or null.
// Result: none.
CYPHER 5
UNWIND $edges AS edge
MATCH ()-[r:PLAYS]->()
WHERE elementId(r) = edge[0]
WITH r, edge, [ms IN edge[1] |
  CASE WHEN ms IS NOT NULL THEN datetime.fromepochmillis(ms) END] AS dates
SET r.first = dates[0],
    r.valid_at = dates[0],
    r.install_date = dates[1],
    r.expires_at = dates[2],
    r.completed_at = dates[3],
    r._offered_at_ms = edge[2],
    r._offered_until_ms = edge[3],
    r._stale_since = $now
