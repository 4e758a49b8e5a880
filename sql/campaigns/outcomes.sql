-- What each member did after entering. If the share has changed, one group has more of the early
-- members than the other, so a user weighs in by the inverse of their group's share when they entered.
-- Reads: members, milestones, purchases, visits, twins. Parameters: $at_ms; $span_ms. Makes: outcomes.
CREATE OR REPLACE TABLE outcomes AS
WITH entries AS NOT MATERIALIZED (
  SELECT user_id, app_ids, product_id AS listed_product, epoch_ms(entered_at) AS since_ms
  FROM members
  WHERE epoch_ms(entered_at) + $span_ms <= $at_ms
), played AS (
  SELECT user_id, sum(points)::BIGINT AS points, bool_or(list_contains(app_ids, app_id)) AS in_game
  FROM milestones JOIN entries USING (user_id)
  WHERE epoch_ms("timestamp") - since_ms BETWEEN 1 AND $span_ms
  GROUP BY user_id
), bought AS (
  SELECT user_id, bool_or(listed_product IN (product_id, uuid)) AS of_product
  FROM purchases JOIN entries USING (user_id) LEFT JOIN twins USING (product_id)
  WHERE epoch_ms("timestamp") - since_ms BETWEEN 1 AND $span_ms
  GROUP BY user_id
), visited AS (
  SELECT user_id, count(*) AS visits
  FROM visits JOIN entries USING (user_id)
  WHERE epoch_ms("timestamp") - since_ms BETWEEN 1 AND $span_ms
  GROUP BY user_id
)
SELECT held_out, holdout_percent AS percent,
       epoch_ms(entered_at) + $span_ms <= $at_ms AS is_over,
       holdout_percent > 0 OR NOT (SELECT bool_or(held_out) FROM members) AS is_matched,
       (played.user_id IS NOT NULL)::BIGINT AS played, coalesce(points, 0) AS points,
       (bought.user_id IS NOT NULL)::BIGINT AS bought, coalesce(visits, 0) AS visits,
       if(app_ids IS NULL, NULL, in_game IS true)::BIGINT AS played_game,
       if(product_id IS NULL, NULL, of_product IS true)::BIGINT AS bought_product
FROM members
LEFT JOIN played USING (user_id)
LEFT JOIN bought USING (user_id)
LEFT JOIN visited USING (user_id)
