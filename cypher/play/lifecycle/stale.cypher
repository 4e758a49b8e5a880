// Edges that Phase 2 has not reached, oldest first. Their index holds no other edge.
// Parameters: $skip, the element ids of edges known to be damaged; $limit.
// Result: edges, each [app_id, user_id, element id].
CYPHER 5
MATCH ()-[r:PLAYS]->()
USING INDEX r:PLAYS(_stale_since)
WHERE r._stale_since IS NOT NULL AND NOT elementId(r) IN $skip
WITH r
ORDER BY r._stale_since
LIMIT $limit
RETURN collect([
  coalesce(toStringOrNull(endNode(r).app_id), ''),
  coalesce(toStringOrNull(startNode(r).user_id), ''),
  elementId(r)
]) AS edges
