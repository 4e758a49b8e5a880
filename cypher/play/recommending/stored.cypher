// A user's games, and what the latest daily build stored for recommending others. It reads no edge
// but the user's own.
// Parameters: $user_id; $until_ms, after which nothing counts, or null for the present.
// Result: one row. is_known; played, the user's app_ids; related, as JSON for each of those; at_ms, the
//   build's moment, or null; live, its live games as JSON; gone, those of them that a reset or an
//   erasure has removed since.
CYPHER 5
OPTIONAL MATCH (build:PlayGraphMeta {name: 'recommendations'})
WITH properties(build) AS build, COLLECT {
  MATCH (u:User {user_id: $user_id})-[r:PLAYS]->(g:Game)
  USING INDEX SEEK u:User(user_id)
  WHERE $until_ms IS NULL OR r.first.epochMillis <= $until_ms
  RETURN DISTINCT g.app_id
} AS played
RETURN EXISTS { MATCH (u:User {user_id: $user_id}) USING INDEX SEEK u:User(user_id) } AS is_known,
       played,
       COLLECT {
         UNWIND played AS app_id
         MATCH (kept:PlayGraphMeta {name: 'recommendations/game/' + app_id})
         RETURN kept.related
       } AS related,
       build.at_ms AS at_ms, build.live AS live,
       COLLECT {
         UNWIND build.live_ids AS app_id
         OPTIONAL MATCH (g:Game {app_id: app_id})
         WITH app_id, g WHERE g IS NULL
         RETURN app_id
       } AS gone
