// Picks the users whose purchases another writer has touched since we last did. That writer
// sets `last_updated_at` too, but not our copy of it.
// Parameters: $user_ids.
// Result: user_ids.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})
WHERE NOT coalesce(u._last_updated_at = u.last_updated_at, false)
  AND EXISTS { (u)-[:PURCHASED|SHOPS_AT|SHOPS_IN|MEMBER_OF]->() }
RETURN collect(user_id) AS user_ids
