// The annotations of some users.
// Parameters: $user_ids.
// Result: user_id, properties.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (n:PlayAnnotation {user_id: user_id})
WHERE n.app_id IS NOT NULL
RETURN user_id, properties(n) AS properties
ORDER BY n.app_id, n.transaction_id
