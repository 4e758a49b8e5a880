// Phase 1: reads the pairs' edges, under the users' locks.
// Parameters: $users, each [user_id, product ids].
// Result: edges, each [user_id, product_id, the fields of StoredPurchased].
//   Times are epoch milliseconds, which travel much faster than datetimes.
CYPHER 5
UNWIND $users AS user
MATCH (u:User {user_id: user[0]})
WITH u, user[0] AS user_id, user[1] AS product_ids, COUNT { (u)-[:PURCHASED]->() } AS edge_count
// Walking a user's few edges is cheaper than looking each product up.
CALL (u, product_ids, edge_count) {
  WITH * WHERE edge_count <= 4 * size(product_ids)
  MATCH (u)-[r:PURCHASED]->(p)
  WHERE p.product_id IN product_ids
  RETURN r, p.product_id AS product_id
  UNION ALL
  WITH * WHERE edge_count > 4 * size(product_ids)
  UNWIND product_ids AS product_id
  MATCH (p:Product {product_id: product_id})
  CALL (u, p) {
    MATCH (u)-[r:PURCHASED]->(p)
    RETURN r
  }
  RETURN r, product_id
}
RETURN collect([user_id, product_id, [
  elementId(r), [t IN coalesce(r.timestamps, []) | t.epochMillis], coalesce(r.receipt_ids, []),
  toInteger(coalesce(r.times, 0)), r.last.epochMillis, coalesce(r.avg_interval_days, 0.0),
  r._times, r._unlisted, r._first_ms,
  // Another writer's `times` may count a receipt twice, so on its users only our copy is believed.
  coalesce(CASE WHEN u._last_updated_at = u.last_updated_at AND r.times > r._times
    THEN toInteger(r.times) END, r._times, 0),
  r._gap
]]) AS edges
