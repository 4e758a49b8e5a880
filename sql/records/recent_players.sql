-- When each game was last played, and by how many players within the last days.
-- Reads: pairs. Parameters: $days.
SELECT game, count(*) FILTER (last_ms >= at_ms() - $days * day_ms()) AS recent_players,
       iso(max(last_ms)) AS last_played
FROM pairs
GROUP BY game
