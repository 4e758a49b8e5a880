// Locks the edges of some pairs, in the order given, and creates none.
// Parameters: $pairs, each [app_id, user_id], sorted as a writer sorts them.
// Result: edge_ids, their element ids.
CYPHER 5
UNWIND $pairs AS pair
MATCH (u:User {user_id: pair[1]})
MATCH (g:Game {app_id: pair[0]})
WITH u, g
MATCH (u)-[r:PLAYS]->(g)
SET r._lock = true
REMOVE r._lock
RETURN collect(elementId(r)) AS edge_ids
