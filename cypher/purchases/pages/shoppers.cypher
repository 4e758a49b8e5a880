// Lists a page of the users who have purchase data.
// Parameters: $after, the last id of the page before; $limit.
// Result: id, in order.
CYPHER 5
MATCH (u:User)
WHERE u.user_id > $after AND EXISTS { (u)-[:PURCHASED|SHOPS_AT|SHOPS_IN|MEMBER_OF]->() }
RETURN u.user_id AS id
ORDER BY u.user_id
LIMIT $limit
