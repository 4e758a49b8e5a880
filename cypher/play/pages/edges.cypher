// The edges of some users, to games that have an id.
// Parameters: $user_ids.
// Result: edges, each [app_id, user_id, element id].
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})-[r:PLAYS]->(g)
USING INDEX SEEK u:User(user_id)
// As a WHERE, this would tempt the planner to start from every game.
RETURN collect(CASE WHEN g:Game AND g.app_id IS :: STRING NOT NULL
  THEN [g.app_id, user_id, elementId(r)] END) AS edges
