// Phase 2: counts marked users' purchases by category, and reads what the graph says of them.
// Parameters: $user_ids.
// Result: users, each [user_id, zip, true counts as [category_id, count],
//   SHOPS_IN as [element id, category_id, count], MEMBER_OF as [element id, community_id]].
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})
USING INDEX SEEK u:User(user_id)
WHERE u:StaleShopper
CALL (u) {
  MATCH (u)-[r:PURCHASED]->(p)
  WITH p._category_id AS category_id, sum(r.times) AS purchases
  WHERE category_id IS NOT NULL
  RETURN collect([category_id, purchases]) AS totals
}
RETURN collect([
  user_id, coalesce(u._zip, ''), totals,
  [(u)-[s:SHOPS_IN]->(c) | [elementId(s), c.category_id, s.purchase_count]],
  [(u)-[s:MEMBER_OF]->(m) | [elementId(s), m.community_id]]
]) AS users
