// Phase 1: creates the batch's users and edges, locks each edge, and only then reads it.
// Parameters: $games, each {app_id, user_ids}; $now.
// Result: edges, one list per pair. Times are epoch milliseconds, which travel much faster
//   than datetimes. The fields are those of StoredEdge in play/edge.py, in that order.
CYPHER 5
UNWIND $games AS game
MATCH (g:Game {app_id: game.app_id})
UNWIND game.user_ids AS user_id
MERGE (u:User {user_id: user_id})
ON CREATE SET u.created_at = $now
MERGE (u)-[r:PLAYS]->(g)
SET r._lock = true
REMOVE r._lock
RETURN collect([
  game.app_id, user_id, elementId(r), r._stale_since IS NOT NULL,
  [t IN coalesce(r.timestamps, []) | t.epochMillis],
  coalesce(r.transaction_ids, []), coalesce(r.points_earned, []),
  coalesce(r.times, 0), coalesce(r.total_points, 0),
  r.first.epochMillis, r.install_date.epochMillis,
  r.expires_at.epochMillis, r.completed_at.epochMillis
]) AS edges
