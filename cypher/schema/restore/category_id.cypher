// Puts back a plain index on Category when the constraint could not take its place.
// Parameters: $name.
// Result: none.
CYPHER 5
CREATE INDEX $name IF NOT EXISTS
FOR (n:Category) ON (n.category_id)
