// The games, the most played first. The count is a node's degree, so no edge is read.
// Parameters: $app_ids, or null for all games; $limit.
// Result: app_id, app_name, platform, app_category, players (all who ever played it).
CYPHER 5
MATCH (g:Game)
WHERE $app_ids IS NULL OR g.app_id IN $app_ids
RETURN g.app_id AS app_id, g.app_name AS app_name, g.platform AS platform,
       g.app_category AS app_category, COUNT { (g)<-[:PLAYS]-() } AS players
ORDER BY players DESC, app_id
LIMIT $limit
