// Lists products that changed category and whose buyers are not all marked yet.
// Parameters: $limit.
// Result: product_id.
CYPHER 5
MATCH (p:StaleProduct)
RETURN p.product_id AS product_id
LIMIT $limit
