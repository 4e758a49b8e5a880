// Lists users whose categories and communities await phase 2.
// Parameters: $skipped, user ids; $limit.
// Result: user_id.
CYPHER 5
MATCH (u:StaleShopper)
WHERE u.user_id IS NOT NULL AND NOT u.user_id IN $skipped
RETURN u.user_id AS user_id
LIMIT $limit
