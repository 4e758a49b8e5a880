-- The members who are in no comparison.
-- Reads: outcomes.
SELECT count(*) FILTER (NOT is_over) AS waiting, count(*) FILTER (is_over AND NOT is_matched) AS unmatched
FROM outcomes
