// Puts back a plain index on Community when the constraint could not take its place.
// Parameters: $name.
// Result: none.
CYPHER 5
CREATE INDEX $name IF NOT EXISTS
FOR (n:Community) ON (n.community_id)
