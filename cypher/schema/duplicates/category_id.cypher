// Lists the ids that more than one Category has.
// Parameters: $limit.
// Result: value, copies.
CYPHER 5
MATCH (n:Category)
WHERE n.category_id IS NOT NULL
WITH n.category_id AS value, count(*) AS copies
WHERE copies > 1
RETURN value, copies
ORDER BY value
LIMIT $limit
