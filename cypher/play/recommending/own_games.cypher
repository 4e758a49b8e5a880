// The names of all of a user's games. It returns no time, which the driver is slow to decode.
// Parameters: $user_id.
// Result: app_id, app_name.
CYPHER 5
MATCH (u:User {user_id: $user_id})-[:PLAYS]->(g:Game)
USING INDEX SEEK u:User(user_id)
RETURN g.app_id AS app_id, g.app_name AS app_name
