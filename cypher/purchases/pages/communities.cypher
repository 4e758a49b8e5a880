// Lists a page of the communities.
// Parameters: $after, the last id of the page before; $limit.
// Result: id, in order.
CYPHER 5
MATCH (n:Community)
WHERE n.community_id > $after
RETURN n.community_id AS id
ORDER BY n.community_id
LIMIT $limit
