// Reads what the users' PURCHASED edges follow from, under the users' locks.
// Parameters: $user_ids.
// Result: user_id; product_id; edges, each with the fields of StoredPurchased, where arrays of the
//   wrong type are null; archived, each [epoch milliseconds or null, receipt_id].
CYPHER 5
UNWIND $user_ids AS user_id
CALL (user_id) {
  MATCH (:User {user_id: user_id})-[r:PURCHASED]->(p:Product)
  RETURN p.product_id AS product_id, null AS entry, [
    elementId(r),
    CASE WHEN r.timestamps IS :: LIST<ZONED DATETIME> THEN [t IN r.timestamps | t.epochMillis] END,
    CASE WHEN r.receipt_ids IS :: LIST<STRING> THEN r.receipt_ids END,
    0,
    CASE WHEN r.last IS :: ZONED DATETIME THEN r.last.epochMillis END,
    0.0, 0, r._unlisted, r._first_ms,
    reduce(most = 0, n IN [r.times, r._times] |
      CASE WHEN n IS :: INTEGER AND n > most THEN n ELSE most END),
    r._gap
  ] AS edge
  UNION ALL
  MATCH (a:ArchivedPurchase {user_id: user_id})
  WHERE a.product_id IS NOT NULL AND a.receipt_id IS NOT NULL
  RETURN a.product_id AS product_id,
         [CASE WHEN a.timestamp IS :: ZONED DATETIME THEN a.timestamp.epochMillis END,
          a.receipt_id] AS entry,
         null AS edge
}
WITH user_id, product_id, collect(edge) AS edges, collect(entry) AS archived
WHERE product_id IS :: STRING NOT NULL
RETURN user_id, product_id, edges, archived
