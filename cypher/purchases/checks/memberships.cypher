// Finds users whose communities are not their top categories with their zip.
// Parameters: $ids, of users; $communities, how many a user has at most.
// Result: user_id, member_of, expected.
CYPHER 5
UNWIND $ids AS user_id
MATCH (u:User {user_id: user_id})
WHERE NOT u:StaleShopper
WITH user_id, u,
     [(u)-[:MEMBER_OF]->(m) | m.community_id] AS member_of,
     coalesce(u._zip, head([(u)-[:MEMBER_OF]->(m) | m.zip_code]), '') AS zip
WITH user_id, member_of, COLLECT {
  MATCH (u)-[s:SHOPS_IN]->(c)
  RETURN 'COMM_' + c.category_id + '_' + zip
  ORDER BY s.purchase_count DESC, c.category_id
  LIMIT $communities
} AS expected
WHERE size(member_of) <> size(expected) OR any(id IN expected WHERE NOT id IN member_of)
RETURN user_id, member_of, expected
