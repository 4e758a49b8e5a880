// Renames categories.
// Parameters: $names, a map from id to name.
// Result: none.
CYPHER 5
UNWIND keys($names) AS id
MATCH (c:Category {category_id: id})
SET c.name = $names[id]
