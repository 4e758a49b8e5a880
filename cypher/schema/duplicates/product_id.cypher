// Lists the ids that more than one Product has.
// Parameters: $limit.
// Result: value, copies.
CYPHER 5
MATCH (n:Product)
WHERE n.product_id IS NOT NULL
WITH n.product_id AS value, count(*) AS copies
WHERE copies > 1
RETURN value, copies
ORDER BY value
LIMIT $limit
