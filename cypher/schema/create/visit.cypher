// One Visit per user and receipt.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_visit IF NOT EXISTS
FOR (v:Visit) REQUIRE (v.user_id, v.receipt_id) IS UNIQUE
