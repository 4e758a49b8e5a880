-- Each outcome in each group. `size` is how many equal users would tell as much as the weighted ones.
-- Reads: outcomes.
WITH by_share AS (
  SELECT outcome, held_out, percent, count(*) AS n, sum(amount) AS total,
         sum(amount::HUGEINT * amount) AS squares
  FROM (FROM outcomes WHERE is_over AND is_matched)
  UNPIVOT (amount FOR outcome IN (played, points, bought, visits, played_game, bought_product))
  GROUP BY ALL
), weighted AS (
  -- Against the least weight, so that equal weights are all 1 and change no digit.
  SELECT *, max(own_share) OVER (PARTITION BY outcome, held_out) / own_share AS weight
  FROM (SELECT *, if(held_out, percent, 100 - percent) AS own_share FROM by_share)
), summed AS (
  SELECT outcome, held_out, sum(n)::BIGINT AS users, sum(n * weight ORDER BY percent) AS weights,
         weights ** 2 / sum(n * weight ** 2 ORDER BY percent) AS size,
         sum(total * weight ORDER BY percent) / weights AS mean,
         sum(squares * weight ORDER BY percent) / weights AS mean_square
  FROM weighted
  GROUP BY outcome, held_out
)
SELECT outcome, held_out, users, size, mean,
       if(size > 1, greatest(mean_square - mean ** 2, 0) * size / (size - 1), 0) AS variance
FROM summed
