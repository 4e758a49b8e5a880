-- Have bought a product twice or more, last within 90 days, that is not excluded, as alcohol is.
-- A row shows the user's likeliest product, and lists all their candidates.
-- $category (category, optional): Only products of this category. Repeat it for several.
WITH later AS (
  SELECT user_id, product_id, count(*) FILTER ("timestamp" > snapshot_at()) AS later,
         max("timestamp") FILTER ("timestamp" <= snapshot_at()) AS last_before
  FROM purchases SEMI JOIN (FROM purchased WHERE "last" > snapshot_at()) USING (user_id, product_id)
  GROUP BY ALL
), bought AS (
  SELECT user_id, product_id, times - coalesce(later, 0) AS times, "first",
         if(later IS NULL, "last", last_before) AS "last"
  FROM purchased LEFT JOIN later USING (user_id, product_id)
), candidates AS (
  SELECT user_id, coalesce(uuid, product_id) AS id, name, category, times, "last",
         (epoch_ms("last") - epoch_ms("first")) / 86400000 / (times - 1) AS avg_interval_days,
         (epoch_ms(snapshot_at()) - epoch_ms("last")) / 86400000 AS idle_days
  FROM bought JOIN products USING (product_id) LEFT JOIN twins USING (product_id)
  WHERE times >= 2 AND "last" > "first" AND "last" >= snapshot_at() - INTERVAL 90 DAY
    AND NOT list_contains($excluded_categories::TEXT[], category_id)
    AND product_id NOT IN (SELECT unnest($excluded_products::TEXT[]))
    AND coalesce(list_contains($category::TEXT[], category_id), true)
)
SELECT user_id, id AS product_id, name, category, times, "last", avg_interval_days,
       1 / (1 + idle_days / (avg_interval_days + 1)) AS repurchase_likelihood,
       array_to_string(list_sort(list(DISTINCT id) OVER (PARTITION BY user_id)), ' ') AS candidates
FROM candidates
QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY repurchase_likelihood DESC, id) = 1
ORDER BY repurchase_likelihood DESC, user_id
