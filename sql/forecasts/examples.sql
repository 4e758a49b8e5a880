-- The candidates of a past cut, each with whether it came about in the week after.
-- Reads: described, happenings. Parameters: $lot; $weeks_back, the cut; $most, a number of rows.
SELECT owner, specified, features, came IS NOT NULL AS happened
FROM described
LEFT JOIN (
  SELECT DISTINCT owner, item, true AS came
  FROM happenings
  WHERE lot = $lot AND ago_ms // week_ms() = $weeks_back - 1 AND n > 0
) USING (owner, item)
ORDER BY owner, item
LIMIT $most
