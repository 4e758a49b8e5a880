// Finds a purchase that has left its edge's arrays, so that it is never counted again.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_archived_purchase IF NOT EXISTS
FOR (a:ArchivedPurchase) REQUIRE (a.user_id, a.product_id, a.receipt_id) IS UNIQUE
