// The User nodes of some users.
// Parameters: $user_ids.
// Result: user_id, properties.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (n:User {user_id: user_id})
RETURN user_id, properties(n) AS properties
ORDER BY user_id
