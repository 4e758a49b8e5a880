// Puts back a plain index on Product when the constraint could not take its place.
// Parameters: $name.
// Result: none.
CYPHER 5
CREATE INDEX $name IF NOT EXISTS
FOR (n:Product) ON (n.product_id)
