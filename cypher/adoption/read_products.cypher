// Reads the descriptions of those of the products that exist.
// Parameters: $ids.
// Result: products, their properties.
CYPHER 5
UNWIND $ids AS id
MATCH (p:Product {product_id: id})
RETURN collect(p {.product_id, .name, .brand, .category}) AS products
