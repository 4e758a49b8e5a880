// The next page of users, in the order of their index.
// Parameters: $after, the last id of the page before, or ''; $limit.
// Result: user_ids.
CYPHER 5
MATCH (u:User)
USING INDEX SEEK u:User(user_id)
WHERE u.user_id > $after
WITH u.user_id AS user_id
ORDER BY user_id
LIMIT $limit
RETURN collect(user_id) AS user_ids
