// Reads the gaps that an earlier repair has noted on SHOPS_AT edges.
// Parameters: $user_ids, locked.
// Result: user_id, retailer_id, gap.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (:User {user_id: user_id})-[s:SHOPS_AT]->(t)
WHERE s._gap IS NOT NULL
RETURN user_id, t.retailer_id AS retailer_id, s._gap AS gap
