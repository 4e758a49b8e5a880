// One Community per id.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_community_id IF NOT EXISTS
FOR (n:Community) REQUIRE n.community_id IS UNIQUE
