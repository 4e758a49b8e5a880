// Reads the annotations of some users. A value of the wrong type reads as absent.
// Parameters: $user_ids.
// Result: found, as [annotations, [whether anybody has been erased, whether anybody is being]].
//   Each annotation is [element id, user_id, app_id, transaction_id, then the row of
//   Annotation.of_row in play/annotation.py].
CYPHER 5
CALL () { MATCH (erasure:PlayGraphErasure) RETURN count(erasure) AS erased }
CALL () { MATCH (u:BeingErased) RETURN count(u) AS unfinished }
CALL () { MATCH (a:PlayAnnotation) RETURN count(a) AS annotated }
RETURN [COLLECT {
  UNWIND CASE WHEN annotated > 0 THEN $user_ids END AS user_id
  MATCH (a:PlayAnnotation {user_id: user_id})
  WHERE a.app_id IS NOT NULL
  WITH user_id, elementId(a) AS id, properties(a) AS a
  WHERE a.app_id IS :: STRING AND a.transaction_id IS :: STRING NOT NULL
  WITH user_id, id, a, [t IN [a.completed_at, a.reversed_at, a.made_at, a.by_hand_at] |
    CASE WHEN t IS :: ZONED DATETIME THEN t.epochMillis END] AS ms
  RETURN [id, user_id, a.app_id, a.transaction_id, ms[0], ms[1], toStringOrNull(a.reason), ms[2],
          ms[3], toStringOrNull(a.hand_reason), toIntegerOrNull(a.points),
          toIntegerOrNull(a.reversed_points), toStringOrNull(a._reversals)]
}, [erased > 0, unfinished > 0]] AS found
