// One page of all users' ids.
// Parameters: $after (the last id of the page before, or ''), $limit.
// Result: user_id, in order.
CYPHER 5
MATCH (user:User)
WHERE user.user_id > $after
RETURN user.user_id AS user_id
ORDER BY user_id
LIMIT $limit
