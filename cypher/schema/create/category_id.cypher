// One Category per id.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_category_id IF NOT EXISTS
FOR (n:Category) REQUIRE n.category_id IS UNIQUE
