// Lists some of the products' buyers.
// Parameters: $product_ids; $skipped, user ids; $limit.
// Result: user_id.
CYPHER 5
UNWIND $product_ids AS product_id
MATCH (:Product {product_id: product_id})<-[:PURCHASED]-(u:User)
WHERE u.user_id IS NOT NULL AND NOT u.user_id IN $skipped
RETURN DISTINCT u.user_id AS user_id
LIMIT $limit
