// Lists the ids that more than one Game has.
// Parameters: $limit.
// Result: value, copies.
CYPHER 5
MATCH (n:Game)
WHERE n.app_id IS NOT NULL
WITH n.app_id AS value, count(*) AS copies
WHERE copies > 1
RETURN value, copies
ORDER BY value
LIMIT $limit
