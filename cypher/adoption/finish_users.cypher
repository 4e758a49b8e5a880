// Records that the users are adopted, recounts their communities, and marks them for phase 2.
// Another writer keeps a user's zips only in those communities, undated, so the greatest stands
// until a receipt brings one.
// Parameters: $user_ids; $now.
// Result: none.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})
CALL (u) {
  MATCH (u)-[:MEMBER_OF]->(m:Community)
  SET m.member_count = COUNT { (m)<-[:MEMBER_OF]-() }
  RETURN max(nullIf(toString(m.zip_code), '')) AS zip
}
WITH u, coalesce(u._zip, zip) AS zip, coalesce(u.last_updated_at, $now) AS updated_at
SET u:StaleShopper,
    u.timezone = coalesce(nullIf(u.timezone, ''), 'UTC'),
    u.last_updated_at = updated_at,
    u._last_updated_at = updated_at,
    u._zip = zip,
    u._zip_at_ms = CASE WHEN zip IS NOT NULL THEN coalesce(u._zip_at_ms, 0) END
