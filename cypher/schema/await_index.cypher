// Waits until an index is online.
// Parameters: $name, $seconds.
// Result: none.
CYPHER 5
CALL db.awaitIndex($name, $seconds)
