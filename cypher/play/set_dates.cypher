// Phase 1: stores the dates of edges that lock_edges has locked, and marks them stale.
// Parameters: $edges, each {id, dates}; $now. dates lists the first entry, the install, the
//   expiry and the completion, in epoch milliseconds or null.
// Result: none.
CYPHER 5
UNWIND $edges AS edge
MATCH ()-[r:PLAYS]->()
WHERE elementId(r) = edge.id
WITH r, [ms IN edge.dates |
  CASE WHEN ms IS NOT NULL THEN datetime.fromepochmillis(ms) END] AS dates
SET r.first = dates[0],
    r.valid_at = dates[0],
    r.install_date = dates[1],
    r.expires_at = dates[2],
    r.completed_at = dates[3],
    r._stale_since = $now
