-- Are likely to buy a product again within seven days. A row shows the user's likeliest product, and
-- lists all that are due: not excluded, as alcohol is, and with half of their usual interval over.
-- $category (category, optional): Only products of this category. Repeat it for several.
-- $brand (brand, optional): Only products of this brand.
-- $min_chance (chance, default 0): Only products with at least this chance.
-- $count (number, optional): Only this many users, the likeliest.
WITH later AS (
  SELECT user_id, product_id, count(*) FILTER ("timestamp" > snapshot_at()) AS later,
         max("timestamp") FILTER ("timestamp" <= snapshot_at()) AS last_before
  FROM purchases SEMI JOIN (FROM purchased WHERE "last" > snapshot_at()) USING (user_id, product_id)
  GROUP BY ALL
), allowed AS (
  -- A product that is stored under two forms of its id is excluded if either description is.
  SELECT coalesce(uuid, product_id) AS id
  FROM products LEFT JOIN twins USING (product_id)
  GROUP BY id
  HAVING bool_or(
      list_contains($excluded_categories::TEXT[], category_id)
      OR product_id IN (SELECT unnest($excluded_products::TEXT[]))
    ) IS NOT true
    AND ($category::TEXT[] IS NULL OR bool_or(list_contains($category::TEXT[], category_id)))
    AND ($brand::TEXT[] IS NULL OR bool_or(list_contains($brand::TEXT[], brand)))
), wanted AS (
  SELECT user_id, id, product_id, chance
  FROM purchase_forecasts LEFT JOIN twins USING (product_id) JOIN allowed ON id = coalesce(uuid, product_id)
  WHERE chance >= $min_chance
), bought AS (
  SELECT user_id, coalesce(uuid, product_id) AS id, sum(times - coalesce(later, 0))::BIGINT AS times,
         min("first") AS "first", max(if(later IS NULL, "last", last_before)) AS "last"
  FROM purchased LEFT JOIN later USING (user_id, product_id) LEFT JOIN twins USING (product_id)
  WHERE "last" >= snapshot_at() - INTERVAL 90 DAY OR uuid IS NOT NULL OR product_id IN (SELECT uuid FROM twins)
  GROUP BY ALL
), due AS (
  SELECT user_id, id, product_id, chance, times, "last",
         (epoch_ms("last") - epoch_ms("first")) / 86400000 / (times - 1) AS avg_interval_days,
         (epoch_ms(snapshot_at()) - epoch_ms("last")) / 86400000 AS idle_days
  FROM wanted JOIN bought USING (user_id, id)
  WHERE "last" > "first" AND idle_days >= avg_interval_days / 2
), likeliest AS (
  SELECT *, array_to_string(list_sort(list(id) OVER (PARTITION BY user_id)), ' ') AS candidates
  FROM due
  QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY chance DESC, times DESC, id) = 1
), hours AS (
  -- A visit also speaks, by half, for the hours next to its own. One at midnight sharp had only a date.
  SELECT user_id, (hour("timestamp") + unnest([23, 0, 1])) % 24 AS hour, unnest([1, 2, 1]) AS weight
  FROM visits
  WHERE "timestamp" BETWEEN snapshot_at() - INTERVAL 365 DAY AND snapshot_at() AND epoch_ms("timestamp") % 86400000 <> 0
), everybodys AS (
  -- They count as twenty visits of each user, so a few of the user's own do not outweigh them.
  SELECT hour, 20 * 4 * sum(weight) / sum(sum(weight)) OVER () AS usual FROM hours GROUP BY hour
), best_hours AS (
  SELECT user_id, arg_max(hour, (own + usual, -hour)) AS send_hour_utc
  FROM (
    SELECT user_id, hour, sum(weight) AS own
    FROM (
      FROM hours SEMI JOIN likeliest USING (user_id)
      UNION ALL
      SELECT user_id, (SELECT arg_max(hour, (usual, -hour)) FROM everybodys), 0 FROM likeliest
    )
    GROUP BY ALL
  )
  JOIN everybodys USING (hour)
  GROUP BY user_id
)
SELECT user_id, id AS product_id, name, category, times, "last", avg_interval_days,
       1 / (1 + idle_days / (avg_interval_days + 1)) AS repurchase_likelihood, candidates,
       chance, send_hour_utc
FROM likeliest JOIN products USING (product_id) LEFT JOIN best_hours USING (user_id)
ORDER BY chance DESC, user_id
LIMIT $count
