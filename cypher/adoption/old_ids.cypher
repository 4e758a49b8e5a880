// Lists a page of the products whose id is not a lower-case UUID.
// Parameters: $after, the last id of the page before; $limit.
// Result: id, in order; edges, its PURCHASED edges.
CYPHER 5
MATCH (p:Product)
WHERE p.product_id > $after
  AND NOT p.product_id =~ '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}'
WITH p ORDER BY p.product_id LIMIT $limit
RETURN p.product_id AS id, COUNT { (p)<-[:PURCHASED]-() } AS edges
