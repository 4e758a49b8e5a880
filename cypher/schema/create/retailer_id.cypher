// One Retailer per id.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_retailer_id IF NOT EXISTS
FOR (n:Retailer) REQUIRE n.retailer_id IS UNIQUE
