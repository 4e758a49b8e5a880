// Phase 1: creates the batch's users, and reads their zips.
// Parameters: $user_ids; $now.
// Result: users, each [user_id, zip, its epoch milliseconds].
CYPHER 5
UNWIND $user_ids AS user_id
MERGE (u:User {user_id: user_id})
ON CREATE SET u.created_at = $now
RETURN collect([user_id, u._zip, u._zip_at_ms]) AS users
