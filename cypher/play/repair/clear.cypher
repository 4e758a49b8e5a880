// Leaves a pair one edge. The pair is locked, and the same transaction stores all its events again.
// Parameters: $app_id; $user_id; $surplus, element ids of edges; $now.
// Result: id, the element id of the edge.
CYPHER 5
CALL () {
  UNWIND $surplus AS id
  MATCH ()-[r:PLAYS]->()
  WHERE elementId(r) = id
  DELETE r
}
MATCH (g:Game {app_id: $app_id})
MERGE (u:User {user_id: $user_id})
ON CREATE SET u.created_at = $now
MERGE (u)-[r:PLAYS]->(g)
REMOVE r.last
RETURN elementId(r) AS id
