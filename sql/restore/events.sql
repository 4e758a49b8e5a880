-- Every install and milestone as the writer takes it, with its original points. A pair's rows are
-- together, and the order is always the same, so that a restore can go on after any row.
-- The last three columns are the pair's expiries. They come with its install or its first milestones.
-- Reads: edges, milestones, annotations.
WITH offered AS (
  SELECT user_id, app_id, install_date, [epoch_ms(t) FOR t IN offered_at] AS given_ms,
         [epoch_ms(t) FOR t IN offered_until] AS until_ms, epoch_ms(expires_at) AS expires_ms
  FROM edges
)
SELECT user_id, app_id, epoch_ms(install_date) AS at_ms, 'install' AS transaction_id, 0::BIGINT,
       given_ms, until_ms, expires_ms
FROM offered
WHERE install_date IS NOT NULL
UNION ALL
SELECT user_id, app_id, epoch_ms("timestamp"), transaction_id, coalesce(original, points),
       given_ms, until_ms, expires_ms
FROM milestones
LEFT JOIN (
  SELECT user_id, app_id, transaction_id, max(points) AS original
  FROM annotations WHERE points IS NOT NULL GROUP BY ALL
) USING (user_id, app_id, transaction_id)
LEFT JOIN (
  SELECT user_id, app_id, min("timestamp") AS "timestamp", given_ms, until_ms, expires_ms
  FROM offered JOIN milestones USING (user_id, app_id)
  WHERE install_date IS NULL AND expires_ms IS NOT NULL
  GROUP BY ALL
) USING (user_id, app_id, "timestamp")
ORDER BY user_id, app_id, at_ms, transaction_id
