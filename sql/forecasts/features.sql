-- What was known of each candidate at a cut. The first feature is the simple rule.
-- Reads: candidates, happenings, item_facts. Parameters: $lot; $weeks_back, the cut. Makes: described.
CREATE OR REPLACE TABLE described AS
WITH own AS (
  SELECT owner, item, sum(n)::BIGINT AS times, min(days) AS idle,
         (max(days) - min(days)) / greatest(sum(n) - 1, 1) AS gap,
         decayed(n, days, 4) AS own_4, decayed(n, days, 14) AS own_14,
         decayed(n, days, 45) AS own_45, decayed(n, days, 120) AS own_120
  FROM known_at($weeks_back, $lot) SEMI JOIN candidates USING (owner, item)
  GROUP BY owner, item
), active AS (
  -- A day counts once, however many receipts or milestones it had.
  SELECT owner, min(days) AS away, decayed(1, days, 14) AS active_14,
         decayed(1, days, 45) AS active_45, decayed(1, days, 120) AS active_120
  FROM (SELECT owner, min(days) AS days FROM known_at($weeks_back, $lot) GROUP BY owner, floor(days))
  GROUP BY owner
)
SELECT owner, item, specified, [
  rule, share_of_week_open,
  ln(1 + times), ln(1 + own_4), ln(1 + own_14), ln(0.1 + own_45), ln(0.1 + own_120),
  ln(1 + idle), ln(1 + gap), ln(1 + idle / (1 + gap)),
  ln(1 + away), ln(0.1 + active_14), ln(0.1 + active_45), ln(1 + own_120 / (1 + active_120)),
  ln(item_users), ln(1 + item_times / item_users), ln((1 + item_2_weeks) / (6 + item_12_weeks))
]::DOUBLE[] AS features
FROM candidates
JOIN own USING (owner, item)
JOIN active USING (owner)
JOIN (FROM item_facts WHERE weeks_back = $weeks_back) USING (item)
