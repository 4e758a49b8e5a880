// Counts the categories' products, and removes a category that nothing refers to.
// Parameters: $ids.
// Result: none.
CYPHER 5
UNWIND $ids AS id
MATCH (c:Category {category_id: id})
SET c.product_count = COUNT { (c)<-[:IN_CATEGORY]-() }
WITH c
WHERE NOT EXISTS { (c)--() }
DELETE c
