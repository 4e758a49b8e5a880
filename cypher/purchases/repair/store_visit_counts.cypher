// Leaves each user and retailer one true SHOPS_AT, or none where there is no visit.
// Parameters: $rows, each {user_id, retailer_id, visits, latest_ms, gap}; $venue_type, the
//   default.
// Result: none.
CYPHER 5
UNWIND $rows AS row
MATCH (u:User {user_id: row.user_id})
CALL (u, row) {
  MATCH (u)-[s:SHOPS_AT]->(t)
  WHERE coalesce(t.retailer_id, '') = coalesce(row.retailer_id, '')
  WITH collect(s) AS edges
  FOREACH (s IN CASE WHEN row.visits > 0 THEN tail(edges) ELSE edges END | DELETE s)
}
WITH u, row
WHERE row.visits > 0
MERGE (t:Retailer {retailer_id: row.retailer_id})
ON CREATE SET t.name = substring(row.retailer_id, 4), t.venue_type = $venue_type
MERGE (u)-[s:SHOPS_AT]->(t)
SET s.frequency = row.visits,
    s._gap = row.gap,
    s.last_visit = CASE WHEN row.latest_ms IS NOT NULL THEN datetime.fromepochmillis(row.latest_ms) END
