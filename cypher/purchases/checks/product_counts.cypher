// Finds categories whose product count is not true.
// Parameters: $ids, of categories.
// Result: category_id, product_count, products.
CYPHER 5
UNWIND $ids AS category_id
MATCH (c:Category {category_id: category_id})
WITH category_id, c.product_count AS product_count, COUNT { (c)<-[:IN_CATEGORY]-() } AS products
WHERE coalesce(product_count <> products, true)
RETURN category_id, product_count, products
