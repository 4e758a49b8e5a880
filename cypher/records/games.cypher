// Every game.
// Parameters: none.
// Result: app_id, app_name, platform, app_category, ordered by app_id.
CYPHER 5
MATCH (g:Game)
RETURN g.app_id AS app_id, g.app_name AS app_name, g.platform AS platform,
       g.app_category AS app_category
ORDER BY app_id
