// One Product per id.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_product_id IF NOT EXISTS
FOR (n:Product) REQUIRE n.product_id IS UNIQUE
