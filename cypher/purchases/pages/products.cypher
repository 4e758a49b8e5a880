// Lists a page of the products.
// Parameters: $after, the last id of the page before; $limit.
// Result: id, in order.
CYPHER 5
MATCH (n:Product)
WHERE n.product_id > $after
RETURN n.product_id AS id
ORDER BY n.product_id
LIMIT $limit
