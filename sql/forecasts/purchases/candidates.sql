-- The pairs of one lot that had been bought twice or more at a cut, the last time within 90 days.
-- `specified` is repurchase_likelihood, and `rule` rises with `times`.
-- Reads: happenings. Parameters: $lot; $weeks_back, the cut. Makes: candidates.
CREATE OR REPLACE TABLE candidates AS
SELECT owner, item, 1 / (1 + min(days) / ((max(days) - min(days)) / (sum(n) - 1) + 1)) AS specified,
       ln(sum(n)) AS rule, 1.0::DOUBLE AS share_of_week_open
FROM known_at($weeks_back, $lot)
GROUP BY owner, item
HAVING sum(n) >= 2 AND min(days) <= 90
