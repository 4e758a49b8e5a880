// Finds SHOPS_AT frequencies that differ from the users' visits. One that another writer began
// may be higher, as its visits name no retailer.
// Parameters: $ids, of users.
// Result: user_id, retailer_id, frequency, visits.
CYPHER 5
UNWIND $ids AS user_id
MATCH (u:User {user_id: user_id})
WHERE u._last_updated_at = u.last_updated_at
CALL (u, user_id) {
  MATCH (v:Visit {user_id: user_id})
  WHERE v.receipt_id IS NOT NULL AND v.retailer_id IS NOT NULL
  RETURN v.retailer_id AS retailer_id, 0 AS stored, 1 AS actual, null AS inherited
  UNION ALL
  MATCH (u)-[s:SHOPS_AT]->(t)
  RETURN t.retailer_id AS retailer_id, s.frequency AS stored, 0 AS actual,
         s._inherited_last_visit AS inherited
}
WITH user_id, retailer_id, sum(stored) AS frequency, sum(actual) AS visits,
     count(inherited) > 0 AS is_inherited
WHERE frequency < visits OR (frequency > visits AND NOT is_inherited)
RETURN user_id, retailer_id, frequency, visits
