// Reads the products' categories, and those that they are linked to.
// Parameters: $ids, of products.
// Result: product_id, category, linked_to.
CYPHER 5
UNWIND $ids AS product_id
MATCH (p:Product {product_id: product_id})
RETURN product_id, p.category AS category,
       [(p)-[:IN_CATEGORY]->(c) | c.category_id] AS linked_to
