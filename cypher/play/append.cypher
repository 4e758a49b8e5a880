// Phase 1: stores the arrays and counters of edges that lock_edges has locked, and marks them stale.
// Parameters: $edges, each {id, at_ms, transaction_ids, points_earned, times, total_points}; $now,
//   or null for no mark.
// Result: none.
CYPHER 5
UNWIND $edges AS edge
MATCH ()-[r:PLAYS]->()
WHERE elementId(r) = edge.id
SET r.timestamps = [ms IN edge.at_ms | datetime.fromepochmillis(ms)],
    r.transaction_ids = edge.transaction_ids,
    r.points_earned = edge.points_earned,
    r.times = edge.times,
    r.total_points = edge.total_points,
    r._stale_since = $now
