// Every milestone of a user, archive included, oldest first. `points` add up to `total_points`.
// Parameters: $user_id; $app_ids, or null for all games; $limit.
// Result: user_id, app_id, app_name, transaction_id, timestamp, original_points, points,
//   reversed_at, reversed_by ('event' or 'hand') and reason. The last three are null unless some
//   points were taken back.
CYPHER 5
MATCH (u:User {user_id: $user_id})-[r:PLAYS]->(g:Game)
USING INDEX SEEK u:User(user_id)
// A write can move an entry either way meanwhile, so the arrays are read before and after the archive.
WITH g, g.app_id AS app_id, r AS edge, properties(r) AS r
WHERE $app_ids IS NULL OR app_id IN $app_ids
CALL (edge, r, app_id) {
  UNWIND range(0, size(r.timestamps) - 1) AS i
  WITH r, i WHERE r.transaction_ids[i] <> 'install'
  RETURN r.transaction_ids[i] AS id, r.timestamps[i] AS at, r.points_earned[i] AS points, null AS note
  UNION ALL
  WITH r, app_id WHERE size(r.timestamps) >= 50
  MATCH (a:ArchivedMilestone {user_id: $user_id, app_id: app_id})
  USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
  WHERE a.transaction_id IS NOT NULL AND NOT a.transaction_id IN r.transaction_ids
  RETURN a.transaction_id AS id, a.timestamp AS at, a.points AS points, null AS note
  UNION ALL
  WITH edge, r WHERE size(r.timestamps) >= 50
  WITH r, properties(edge) AS later
  UNWIND range(0, size(later.timestamps) - 1) AS i
  WITH r, later, i WHERE NOT later.transaction_ids[i] IN r.transaction_ids
  RETURN later.transaction_ids[i] AS id, later.timestamps[i] AS at, later.points_earned[i] AS points,
         null AS note
  UNION ALL
  MATCH (a:PlayAnnotation {user_id: $user_id, app_id: app_id})
  WHERE a.reversed_at IS NOT NULL OR a.by_hand_at IS NOT NULL
  RETURN a.transaction_id AS id, null AS at, null AS points, properties(a) AS note
}
WITH g, id, max(at) AS at, max(points) AS points, head(collect(note)) AS note
WHERE at IS NOT NULL
// A person may have taken the rest of what an event took in part.
WITH g, id, at, points, note,
     note.reversed_at IS NOT NULL AND (note.by_hand_at IS NULL OR note.reversed_points IS NULL) AS is_by_event
RETURN $user_id AS user_id, g.app_id AS app_id, g.app_name AS app_name, id AS transaction_id,
       at AS timestamp, coalesce(note.points, points) AS original_points, points,
       CASE WHEN is_by_event THEN note.reversed_at ELSE note.by_hand_at END AS reversed_at,
       CASE WHEN is_by_event THEN 'event' WHEN note IS NOT NULL THEN 'hand' END AS reversed_by,
       CASE WHEN is_by_event THEN note.reason ELSE note.hand_reason END AS reason
ORDER BY timestamp, app_id, transaction_id
LIMIT $limit
