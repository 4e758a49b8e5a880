// Phase 1: creates the categories, and reads their names.
// Parameters: $categories, each [category_id, a name to give it if it is new].
// Result: categories, each [category_id, name].
CYPHER 5
UNWIND $categories AS category
MERGE (c:Category {category_id: category[0]})
ON CREATE SET c.name = category[1]
RETURN collect([c.category_id, c.name]) AS categories
