// The pairs of some users that have archived milestones but no edge.
// Parameters: $user_ids.
// Result: app_id, user_id, archived (how many).
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (a:ArchivedMilestone {user_id: user_id})
USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
WHERE a.app_id IS NOT NULL AND a.transaction_id IS NOT NULL
WITH user_id, a.app_id AS app_id, count(*) AS archived
WHERE app_id IS :: STRING AND NOT EXISTS {
  MATCH (u:User {user_id: user_id})-[:PLAYS]->(:Game {app_id: app_id})
  USING INDEX SEEK u:User(user_id)
}
RETURN app_id, user_id, archived
