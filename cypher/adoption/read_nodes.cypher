// Reads whole nodes.
// Parameters: $ids, element ids.
// Result: id, properties.
CYPHER 5
UNWIND $ids AS id
MATCH (n)
WHERE elementId(n) = id
RETURN id, properties(n) AS properties
