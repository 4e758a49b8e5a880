// Some users who play, on whom to time a read.
// Parameters: $limit.
// Result: user_id.
CYPHER 5
MATCH (:Game)<-[:PLAYS]-(u:User)
RETURN DISTINCT u.user_id AS user_id
LIMIT $limit
