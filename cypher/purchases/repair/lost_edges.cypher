// Finds the users whose categories count more purchases than all their edges do: one is gone.
// Parameters: $user_ids, locked.
// Result: user_ids.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})
WHERE NOT u:StaleShopper
CALL (u) {
  MATCH (u)-[s:SHOPS_IN]->(c)
  WITH c, max(CASE WHEN s.purchase_count IS :: INTEGER THEN s.purchase_count END) AS in_category
  RETURN sum(in_category) AS counted
}
CALL (u) {
  MATCH (u)-[r:PURCHASED]->()
  UNWIND [r.times, r._times] AS times
  WITH r, max(CASE WHEN times IS :: INTEGER THEN times END) AS times
  RETURN sum(times) AS held
}
WITH user_id, counted, held
WHERE counted > held
RETURN collect(user_id) AS user_ids
