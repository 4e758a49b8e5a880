// How many of some edges are expired. A reinstall may have reached one before the sweep did.
// Parameters: $edge_ids, element ids.
// Result: expired.
CYPHER 5
UNWIND $edge_ids AS edge_id
MATCH ()-[r:PLAYS]->()
WHERE elementId(r) = edge_id
RETURN count(CASE WHEN r.status = 'expired' THEN 1 END) AS expired
