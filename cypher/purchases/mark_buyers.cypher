// Phase 2: hands the marks of products on to a bounded number of their buyers. The products keep
// theirs until every buyer has one, so a crash loses nobody.
// Parameters: $limit, in purchases.
// Result: none.
CYPHER 5
MATCH (p:StaleProduct)
WITH p LIMIT 1000
WITH collect(p) AS products
CALL (products) {
  UNWIND products AS p
  MATCH (p)<-[:PURCHASED]-(u)
  WHERE NOT u:StaleShopper
  WITH u LIMIT $limit
  SET u:StaleShopper
  RETURN count(*) AS marked
}
WITH products, marked
WHERE marked < $limit
FOREACH (p IN products | REMOVE p:StaleProduct)
