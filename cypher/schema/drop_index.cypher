// Drops a plain index that stands in a constraint's way.
// Parameters: $name.
// Result: none.
CYPHER 5
DROP INDEX $name IF EXISTS
