// Locks the users of some pairs, then their edges, and creates neither.
// Parameters: $pairs, each [app_id, user_id], sorted as a writer sorts them.
// Result: edge_ids, their element ids.
CYPHER 5
CALL () {
  UNWIND $pairs AS pair
  WITH DISTINCT pair[1] AS user_id ORDER BY user_id
  MATCH (player:User {user_id: user_id})
  USING INDEX SEEK player:User(user_id)
  SET player._lock = true
  REMOVE player._lock
}
UNWIND $pairs AS pair
MATCH (u:User {user_id: pair[1]})
USING INDEX SEEK u:User(user_id)
MATCH (g:Game {app_id: pair[0]})
WITH u, g
MATCH (u)-[r:PLAYS]->(g)
SET r._lock = true
REMOVE r._lock
RETURN collect(elementId(r)) AS edge_ids
