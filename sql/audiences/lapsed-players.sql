-- Played a game, but not lately. A row shows the other game that they play now, if there is one.
-- $game (game, optional): The game that they played. Without it, they have stopped playing every game.
-- $days (number): No first install and no milestone within this many days.
-- $max_days (number, optional): But one within this many days.
-- Needs: max_days > days
-- $retailer (retailer, optional): Only those who visited this retailer lately.
-- $shopped_days (number, default 90): What lately means for that visit. Only with a retailer.
WITH players AS (
  SELECT user_id, max("last") FILTER (is_asked) AS last_played,
         sum(times) FILTER (is_asked)::BIGINT AS milestones,
         sum(total_points) FILTER (is_asked)::BIGINT AS total_points,
         max({"last": "last", app_id: app_id, app_name: app_name, status: status})
           FILTER (is_asked) AS lapsed,
         max({"last": "last", app_id: app_id, app_name: app_name})
           FILTER ("last" >= snapshot_at() - to_days($days::INTEGER)) AS active
  FROM (SELECT *, coalesce(list_contains($game::TEXT[], app_id), true) AS is_asked FROM plays)
  WHERE $game::TEXT[] IS NULL OR user_id IN (
    SELECT user_id FROM edges WHERE list_contains($game::TEXT[], app_id)
  )
  GROUP BY user_id
  HAVING last_played < snapshot_at() - to_days($days::INTEGER)
    AND coalesce(last_played >= snapshot_at() - to_days($max_days::INTEGER), true)
), visited AS (
  SELECT user_id, max(visited_at) AS last_visit
  FROM (
    SELECT user_id, retailer_id, "timestamp" AS visited_at FROM visits
    UNION ALL
    SELECT user_id, retailer_id, last_visit FROM shops_at
  )
  WHERE list_contains($retailer::TEXT[], retailer_id)
    AND visited_at BETWEEN snapshot_at() - to_days($shopped_days::INTEGER) AND snapshot_at()
  GROUP BY user_id
)
SELECT user_id, last_played, milestones, total_points, lapsed.status, last_visit,
       lapsed.app_id, lapsed.app_name, active.app_id AS active_app_id,
       active.app_name AS active_app_name, active."last" AS active_last_played
FROM players LEFT JOIN visited USING (user_id)
WHERE $retailer::TEXT[] IS NULL OR last_visit IS NOT NULL
ORDER BY last_played DESC, user_id
