// The games of one user that have this id or, in any letter case, this name.
// Parameters: $user_id; $game.
// Result: app_id, id (the edge's element id), in the order of app_id.
CYPHER 5
MATCH (u:User {user_id: $user_id})-[r:PLAYS]->(g:Game)
USING INDEX SEEK u:User(user_id)
WHERE g.app_id = $game OR toLower(normalize(toStringOrNull(g.app_name))) = toLower(normalize($game))
RETURN g.app_id AS app_id, elementId(r) AS id
ORDER BY app_id
