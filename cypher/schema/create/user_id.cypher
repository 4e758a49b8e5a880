// One User per id. On a duplicated User, one event would be counted twice.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_user_id IF NOT EXISTS
FOR (u:User) REQUIRE u.user_id IS UNIQUE
