// Phase 1: stores products' new descriptions.
// Parameters: $products, each [product_id, the properties that change].
// Result: none.
CYPHER 5
UNWIND $products AS product
MATCH (p:Product {product_id: product[0]})
SET p += product[1]
