-- How many players each game shares with each other game. One user with a great many games would
-- add the square of that many rows, and tells nothing about which games go together.
-- Reads: pairs. Parameters: $min_support; $most_games, beyond which a player does not count.
WITH counted AS (
  SELECT player, game FROM pairs ANTI JOIN (
    SELECT player FROM pairs GROUP BY player HAVING count(*) > $most_games
  ) USING (player)
)
SELECT one.game, other.game AS other, count(*) AS shared_players
FROM counted AS one JOIN counted AS other USING (player)
WHERE one.game <> other.game
GROUP BY ALL
HAVING shared_players >= $min_support
ORDER BY ALL
