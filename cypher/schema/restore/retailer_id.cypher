// Puts back a plain index on Retailer when the constraint could not take its place.
// Parameters: $name.
// Result: none.
CYPHER 5
CREATE INDEX $name IF NOT EXISTS
FOR (n:Retailer) ON (n.retailer_id)
