// Puts back a plain index on Game when the constraint could not take its place.
// Parameters: $name.
// Result: none.
CYPHER 5
CREATE INDEX $name IF NOT EXISTS
FOR (n:Game) ON (n.app_id)
