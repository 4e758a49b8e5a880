// Phase 1: dates the users whose purchases changed, and marks them for phase 2.
// Parameters: $users, each [user_id] or [user_id, zip, its epoch milliseconds]; $now.
// Result: none.
CYPHER 5
UNWIND $users AS user
MATCH (u:User {user_id: user[0]})
SET u:StaleShopper,
    u.timezone = coalesce(nullIf(u.timezone, ''), 'UTC'),
    u.last_updated_at = $now,
    u._last_updated_at = $now,
    u._zip = user[1],
    u._zip_at_ms = user[2]
