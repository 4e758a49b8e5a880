// Phase 1: creates or overwrites PURCHASED edges, and scores them.
// Parameters: $edges, each [user_id, product_id, element id or null for a new edge,
//   then the fields of EdgeValues in purchases/storing/edge.py]; $now.
// Result: created, how many edges. A new edge whose product is gone is not among them.
CYPHER 5
UNWIND $edges AS edge
WITH edge, edge[5] AS times, edge[7] AS last_ms, edge[8] AS interval_days
WITH edge, {
  timestamps: [ms IN edge[3] | datetime.fromepochmillis(ms)],
  receipt_ids: edge[4],
  times: times,
  last: datetime.fromepochmillis(last_ms),
  avg_interval_days: interval_days,
  repurchase_likelihood: CASE
    WHEN times < 2 THEN 0.0
    WHEN last_ms >= $now.epochMillis THEN 1.0
    ELSE 1 / (1 + ($now.epochMillis - last_ms) / 86400000.0 / (interval_days + 1))
  END,
  _times: times,
  _first_ms: edge[6],
  _unlisted: edge[9],
  _gap: edge[10]
} AS values
CALL (edge, values) {
  WITH edge, values
  WHERE edge[2] IS NOT NULL
  MATCH ()-[r]->()
  WHERE elementId(r) = edge[2]
  SET r += values
}
WITH edge, values
WHERE edge[2] IS NULL
MATCH (u:User {user_id: edge[0]}), (p:Product {product_id: edge[1]})
CREATE (u)-[r:PURCHASED]->(p)
SET r = values
RETURN count(r) AS created
