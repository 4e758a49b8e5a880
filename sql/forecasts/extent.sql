-- How many lots there are, and how many days of history.
-- Reads: happenings.
SELECT coalesce(list(DISTINCT lot ORDER BY lot), []) AS lots,
       coalesce(7 * max(ago_ms) / week_ms(), 0) AS history_days
FROM (SELECT lot, max(ago_ms) AS ago_ms FROM happenings GROUP BY lot)
