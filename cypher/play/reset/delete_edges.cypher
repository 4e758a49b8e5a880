// Deletes edges that are locked and have no archive left.
// Parameters: $edge_ids, element ids.
// Result: deleted.
CYPHER 5
UNWIND $edge_ids AS edge_id
MATCH ()-[r:PLAYS]->()
WHERE elementId(r) = edge_id
DELETE r
RETURN count(*) AS deleted
