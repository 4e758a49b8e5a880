-- Have played an open offer lately, and are unlikely to play within seven days. Those with the most
-- recent points come first. A row shows the offer in which the user earned most of them.
-- $game (game, optional): Only this game. Without it, `chance` is that of playing any open offer.
-- $max_chance (chance, default 0.5): Their chance of playing is at most this.
-- $min_points (number, default 0): They have earned at least this lately.
-- $days (number, default 14): What lately means.
WITH recent AS (
  SELECT user_id, app_id, sum(points) AS points
  FROM milestones
  WHERE "timestamp" BETWEEN snapshot_at() - to_days($days::INTEGER) AND snapshot_at()
  GROUP BY ALL
), offers AS (
  SELECT user_id, app_id, app_name, expires_at, "last", chance, points
  FROM play_forecasts JOIN plays USING (user_id, app_id) LEFT JOIN recent USING (user_id, app_id)
  WHERE coalesce(list_contains($game::TEXT[], app_id), true)
), players AS (
  SELECT user_id, round(1 - product(1 - chance ORDER BY app_id), 6) AS chance,
         sum(points)::BIGINT AS recent_points, max("last") AS last_played,
         arg_max(app_id, (points, "last", app_id)) FILTER (points IS NOT NULL) AS app_id
  FROM offers
  GROUP BY user_id
)
SELECT user_id, app_id, app_name, players.chance, recent_points, last_played, expires_at
FROM players JOIN offers USING (user_id, app_id)
WHERE players.chance <= $max_chance AND recent_points >= $min_points
ORDER BY recent_points DESC, user_id
