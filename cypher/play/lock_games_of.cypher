// Locks the games of some edges, in the order in which a writer locks them.
// Parameters: $edge_ids, element ids.
// Result: none.
CYPHER 5
UNWIND $edge_ids AS edge_id
MATCH ()-[r:PLAYS]->()
WHERE elementId(r) = edge_id
WITH DISTINCT endNode(r) AS g
ORDER BY g.app_id
SET g._lock = true
REMOVE g._lock
