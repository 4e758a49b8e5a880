// Phase 2: stores the counts and memberships that changed, and clears the users' marks.
// Parameters: $counts, each [user_id, category_id, count, element id or null for a new edge];
//   $memberships, each [user_id, community_id, category_id, zip]; $user_ids.
// Result: none.
CYPHER 5
CALL () {
  UNWIND [row IN $counts WHERE row[3] IS NOT NULL] AS row
  MATCH ()-[s]->()
  WHERE elementId(s) = row[3]
  SET s.purchase_count = row[2]
}
CALL () {
  UNWIND [row IN $counts WHERE row[3] IS NULL] AS row
  MATCH (u:User {user_id: row[0]}), (c:Category {category_id: row[1]})
  CREATE (u)-[:SHOPS_IN {purchase_count: row[2]}]->(c)
}
CALL () {
  UNWIND $memberships AS row
  MATCH (u:User {user_id: row[0]}), (c:Category {category_id: row[2]})
  MERGE (m:Community {community_id: row[1]})
  ON CREATE SET m.name = c.name + ' Shoppers - ' + row[3],
                m.primary_category = c.name,
                m.zip_code = row[3]
  CREATE (u)-[:MEMBER_OF]->(m)
}
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})
REMOVE u:StaleShopper
