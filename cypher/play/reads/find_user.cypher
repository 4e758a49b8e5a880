// Tells whether a user exists.
// Parameters: $user_id.
// Result: user_id, or no row.
CYPHER 5
MATCH (u:User {user_id: $user_id})
USING INDEX SEEK u:User(user_id)
RETURN u.user_id AS user_id
LIMIT 1
