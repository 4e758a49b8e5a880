-- The offers of one lot that were open at a cut, and had been played within 90 days.
-- `specified` is play_engagement, which sees the newest 50 entries. `rule` falls with the idle days.
-- Reads: happenings, edges, forecast_users, forecast_items. Parameters: $lot; $weeks_back, the cut.
-- Makes: candidates.
CREATE OR REPLACE TABLE candidates AS
WITH played AS (
  SELECT owner, item, min(days) AS idle, min(days, 50) AS newest
  FROM known_at($weeks_back, $lot)
  GROUP BY owner, item
  HAVING idle <= 90
), offers AS (
  SELECT owner, item,
         (epoch_ms(expiry_at(cut, offered_at, offered_until, expires_at)) - epoch_ms(cut)) / week_ms() AS weeks_left
  FROM edges
  JOIN (FROM forecast_users WHERE lot = $lot) USING (user_id)
  JOIN forecast_items ON id = app_id,
  (SELECT make_timestamptz((at_ms - $weeks_back * week_ms()) * 1000) AS cut FROM forecast_plan)
  WHERE coalesce(completed_at > cut, true)
)
SELECT owner, item,
       if(len(newest) > 1, 1 / (1 + idle / ((newest[-1] - idle) / (len(newest) - 1) + 1)), 0) AS specified,
       -ln(1 + idle) AS rule, least(weeks_left, 1) AS share_of_week_open
FROM played JOIN offers USING (owner, item)
WHERE coalesce(weeks_left > 0, true)
