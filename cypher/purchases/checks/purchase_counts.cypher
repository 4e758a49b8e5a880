// Finds SHOPS_IN counts that differ from the users' purchases. It passes over work in progress.
// Parameters: $ids, of users.
// Result: user_id, category_id, purchase_count, purchases.
CYPHER 5
UNWIND $ids AS user_id
MATCH (u:User {user_id: user_id})
WHERE NOT u:StaleShopper AND NOT EXISTS { (u)-[:PURCHASED]->(:StaleProduct) }
CALL (u) {
  MATCH (u)-[r:PURCHASED]->()-[:IN_CATEGORY]->(c)
  RETURN c, 0 AS stored, r.times AS actual
  UNION ALL
  MATCH (u)-[s:SHOPS_IN]->(c)
  RETURN c, s.purchase_count AS stored, 0 AS actual
}
WITH user_id, c, sum(stored) AS purchase_count, sum(actual) AS purchases
WHERE purchase_count <> purchases OR purchases = 0
RETURN user_id, c.category_id AS category_id, purchase_count, purchases
