// The next page of users who play, in the order of the index on their ids.
// Parameters: $after (the last id of the previous page, or ''), $limit.
// Result: user_id.
CYPHER 5
MATCH (u:User)
WHERE u.user_id > $after AND EXISTS { (u)-[:PLAYS]->() }
RETURN u.user_id AS user_id
ORDER BY user_id
LIMIT $limit
