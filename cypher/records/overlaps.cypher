// How many players each of a user's games shares with every other game. It visits all the players
// of those games, so on a large graph read recommendations/cooccur.json instead.
// Parameters: $user_id, $min_support.
// Result: app_id, its players, the population of all players, and
// other {app_id, app_name, players, shared_players}, ordered by app_id.
CYPHER 5
CALL () {
  MATCH (player:User)
  WHERE EXISTS { (player)-[:PLAYS]->() }
  RETURN count(player) AS population
}
MATCH (:User {user_id: $user_id})-[:PLAYS]->(game:Game)
MATCH (game)<-[:PLAYS]-(:User)-[:PLAYS]->(other:Game)
WITH population, game, other, count(*) AS shared_players
WHERE shared_players >= $min_support
RETURN game.app_id AS app_id, COUNT { (game)<-[:PLAYS]-() } AS players, population,
       other {.app_id, .app_name, players: COUNT { (other)<-[:PLAYS]-() }, shared_players} AS other
ORDER BY app_id
