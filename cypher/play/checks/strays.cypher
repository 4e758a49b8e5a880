// The edges and archived milestones whose ids are missing or not text, which no page reaches.
// Parameters: $limit.
// Result: id (an element id), app_id, user_id, problem.
CYPHER 5
CALL () {
  MATCH (u)-[r:PLAYS]->(g)
  WHERE (u:User OR g:Game)
    AND NOT (u:User AND g:Game AND coalesce(u.user_id > '', false) AND g.app_id IS :: STRING NOT NULL)
  RETURN elementId(r) AS id, g.app_id AS app_id, u.user_id AS user_id,
         'does not join a User and a Game whose ids are text' AS problem
  UNION ALL
  MATCH (a:ArchivedMilestone)
  WHERE NOT (coalesce(a.user_id > '', false) AND a.app_id IS :: STRING NOT NULL
    AND a.transaction_id IS :: STRING NOT NULL)
  RETURN elementId(a) AS id, a.app_id AS app_id, a.user_id AS user_id,
         'is an archived milestone whose ids are missing or not text' AS problem
}
RETURN id, toStringOrNull(app_id) AS app_id, toStringOrNull(user_id) AS user_id, problem
LIMIT $limit
