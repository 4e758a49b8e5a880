// Lists a page of the categories.
// Parameters: $after, the last id of the page before; $limit.
// Result: id, in order.
CYPHER 5
MATCH (n:Category)
WHERE n.category_id > $after
RETURN n.category_id AS id
ORDER BY n.category_id
LIMIT $limit
