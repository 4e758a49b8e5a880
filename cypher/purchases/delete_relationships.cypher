// Deletes relationships that this transaction has read and found surplus.
// Parameters: $ids, element ids.
// Result: none.
CYPHER 5
UNWIND $ids AS id
MATCH ()-[r]->()
WHERE elementId(r) = id
DELETE r
