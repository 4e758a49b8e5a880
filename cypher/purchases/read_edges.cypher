// Phase 1: reads the pairs' edges, under the purchase lock.
// Parameters: $pairs, each [user_id, product_id].
// Result: edges, each [user_id, product_id, the fields of StoredEdge in purchases/history.py].
//   Times are epoch milliseconds, which travel much faster than datetimes.
CYPHER 5
UNWIND $pairs AS pair
MATCH (u:User {user_id: pair[0]}), (p:Product {product_id: pair[1]})
CALL (u, p) {
  MATCH (u)-[r:PURCHASED]->(p)
  RETURN r
}
RETURN collect([pair[0], pair[1], [
  elementId(r), [t IN coalesce(r.timestamps, []) | t.epochMillis], coalesce(r.receipt_ids, []),
  toInteger(coalesce(r.times, 0)), r.last.epochMillis, coalesce(r.avg_interval_days, 0.0),
  r._times, r._unlisted, r._first_ms
]]) AS edges
