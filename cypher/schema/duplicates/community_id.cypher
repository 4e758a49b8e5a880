// Lists the ids that more than one Community has.
// Parameters: $limit.
// Result: value, copies.
CYPHER 5
MATCH (n:Community)
WHERE n.community_id IS NOT NULL
WITH n.community_id AS value, count(*) AS copies
WHERE copies > 1
RETURN value, copies
ORDER BY value
LIMIT $limit
