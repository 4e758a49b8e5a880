// Picks those of some users who await phase 2.
// Parameters: $user_ids.
// Result: user_ids.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})
USING INDEX SEEK u:User(user_id)
WHERE u:StaleShopper
RETURN collect(user_id) AS user_ids
