// How many players each of some games shares with every other game. It visits all their players.
// Parameters: $app_ids; $min_support; $most_games, beyond which a player shares none;
//   $until_ms, after which nothing counts, or null for the present.
// Result: app_id, its players, the population of all players, and
// other {app_id, app_name, players, shared_players}, ordered by app_id.
CYPHER 5
CALL () {
  MATCH (player:User)
  WHERE EXISTS { (player)-[r:PLAYS]->() WHERE $until_ms IS NULL OR r.first.epochMillis <= $until_ms }
  RETURN count(player) AS population
}
MATCH (game:Game) WHERE game.app_id IN $app_ids
WITH population, game,
     COUNT { (game)<-[r:PLAYS]-() WHERE $until_ms IS NULL OR r.first.epochMillis <= $until_ms } AS players
CALL (game) {
  MATCH (game)<-[one:PLAYS]-(player)
  WHERE ($until_ms IS NULL OR one.first.epochMillis <= $until_ms) AND CASE
    WHEN COUNT { (player)-[:PLAYS]->() } <= $most_games THEN true
    ELSE COUNT { (player)-[r:PLAYS]->() WHERE $until_ms IS NULL OR r.first.epochMillis <= $until_ms } <= $most_games
  END
  MATCH (player)-[another:PLAYS]->(other)
  WHERE other <> game AND ($until_ms IS NULL OR another.first.epochMillis <= $until_ms)
  WITH other, count(*) AS shared_players
  WHERE shared_players >= $min_support
  RETURN other, shared_players
}
WITH population, other,
     collect({app_id: game.app_id, players: players, shared_players: shared_players}) AS games
WITH population, other, games,
     COUNT { (other)<-[r:PLAYS]-() WHERE $until_ms IS NULL OR r.first.epochMillis <= $until_ms } AS players
UNWIND games AS game
RETURN game.app_id AS app_id, game.players AS players, population,
       other {.app_id, .app_name, players: players, shared_players: game.shared_players} AS other
ORDER BY app_id
