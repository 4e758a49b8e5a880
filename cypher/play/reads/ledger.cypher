// Every milestone of a user, archive included, and each reversal that waits for its milestone,
// oldest first. `points` add up to `total_points`.
// Parameters: $user_id; $app_ids, or null for all games; $limit.
// Result: user_id, app_id, app_name, transaction_id, timestamp, original_points, points;
//   reversed_at, reversed_by ('event' or 'hand') and reason, which are null without a reversal;
//   is_waiting. A reversal that waits has its own time, and 0 for both kinds of points.
CYPHER 5
CALL () {
  MATCH (u:User {user_id: $user_id})-[r:PLAYS]->(g:Game)
  USING INDEX SEEK u:User(user_id)
  // A write can move an entry either way meanwhile, so the arrays are read before and after the archive.
  WITH g.app_name AS app_name, g.app_id AS app_id, r AS edge, properties(r) AS r
  WHERE $app_ids IS NULL OR app_id IN $app_ids
  CALL (edge, r, app_id) {
    UNWIND range(0, size(r.timestamps) - 1) AS i
    WITH r, i WHERE r.transaction_ids[i] <> 'install'
    RETURN r.transaction_ids[i] AS id, r.timestamps[i] AS at, r.points_earned[i] AS points
    UNION ALL
    WITH r, app_id WHERE size(r.timestamps) >= 50
    MATCH (a:ArchivedMilestone {user_id: $user_id, app_id: app_id})
    USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
    WHERE a.transaction_id IS NOT NULL AND NOT a.transaction_id IN r.transaction_ids
    RETURN a.transaction_id AS id, a.timestamp AS at, a.points AS points
    UNION ALL
    WITH edge, r WHERE size(r.timestamps) >= 50
    WITH r, properties(edge) AS later
    UNWIND range(0, size(later.timestamps) - 1) AS i
    WITH r, later, i WHERE NOT later.transaction_ids[i] IN r.transaction_ids
    RETURN later.transaction_ids[i] AS id, later.timestamps[i] AS at, later.points_earned[i] AS points
  }
  RETURN app_id, app_name, id, at, points, null AS note
  UNION ALL
  MATCH (a:PlayAnnotation {user_id: $user_id})
  WHERE a.app_id IS NOT NULL
  WITH properties(a) AS note
  // The empty id is that of a completion by hand.
  WHERE ($app_ids IS NULL OR note.app_id IN $app_ids) AND note.transaction_id <> ''
    AND (note.reversed_at IS NOT NULL OR note.by_hand_at IS NOT NULL)
  RETURN note.app_id AS app_id, head(COLLECT { MATCH (g:Game {app_id: note.app_id}) RETURN g.app_name }) AS app_name,
         note.transaction_id AS id, null AS at, null AS points, note
}
WITH app_id, id, max(app_name) AS app_name, max(at) AS at, max(points) AS points, head(collect(note)) AS note
// A person may have taken the rest of what an event took in part.
WITH *, note.reversed_at IS NOT NULL AND (note.by_hand_at IS NULL OR note.reversed_points IS NULL) AS is_by_event
WITH *, CASE WHEN is_by_event THEN note.reversed_at ELSE note.by_hand_at END AS reversed_at
RETURN $user_id AS user_id, app_id, app_name, id AS transaction_id, coalesce(at, reversed_at) AS timestamp,
       CASE WHEN at IS NULL THEN 0 ELSE coalesce(note.points, points) END AS original_points,
       coalesce(points, 0) AS points, reversed_at,
       CASE WHEN is_by_event THEN 'event' WHEN note IS NOT NULL THEN 'hand' END AS reversed_by,
       CASE WHEN is_by_event THEN note.reason ELSE note.hand_reason END AS reason,
       at IS NULL AS is_waiting
ORDER BY timestamp, app_id, transaction_id
LIMIT $limit
