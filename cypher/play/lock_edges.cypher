// Phase 1: creates the batch's users and edges, locks both, and only then reads the edges.
// Parameters: $games, each {app_id, user_ids}; $now.
// Result: edges, one list per pair. Times are epoch milliseconds, which travel much faster
//   than datetimes. The fields are those of StoredPlays in play/storing/edge.py, in that order.
CYPHER 5
UNWIND $games AS game
MATCH (g:Game {app_id: game.app_id})
UNWIND game.user_ids AS user_id
WITH game, g, user_id ORDER BY user_id
MERGE (u:User {user_id: user_id})
ON CREATE SET u.created_at = $now
SET u._lock = true
REMOVE u._lock
WITH game, g, u, user_id
// A MERGE would lock the game too. The user's lock is enough to keep the edge single.
OPTIONAL MATCH (u)-[found:PLAYS]->(g)
CALL (u, g, found) {
  WITH * WHERE found IS NULL
  CREATE (u)-[made:PLAYS]->(g)
  RETURN collect(made) AS made
}
WITH game, user_id, coalesce(found, made[0]) AS r
SET r._lock = true
REMOVE r._lock
// Not r.times and so on: the planner would read those before the lock.
WITH game, user_id, elementId(r) AS id, properties(r) AS edge
RETURN collect([
  game.app_id, user_id, id, edge._stale_since IS NOT NULL,
  [t IN coalesce(edge.timestamps, []) | t.epochMillis],
  coalesce(edge.transaction_ids, []), coalesce(edge.points_earned, []),
  coalesce(edge.times, 0), coalesce(edge.total_points, 0),
  edge.first.epochMillis, edge.install_date.epochMillis,
  edge.expires_at.epochMillis, edge.completed_at.epochMillis,
  CASE WHEN edge.last IS :: ZONED DATETIME THEN edge.last.epochMillis END, edge._gap,
  edge._offered_at_ms, edge._offered_until_ms
]) AS edges
