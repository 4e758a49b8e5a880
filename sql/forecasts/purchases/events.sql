-- Purchases, as the forecast sees them. A product stored under two forms of its id is one item,
-- which goes by its UUID's node.
-- Reads: purchases, purchased, products, twins. Makes: forecast_items, dated.
CREATE OR REPLACE TABLE forecast_goods AS
SELECT product_id, (dense_rank() OVER (ORDER BY id) - 1)::INTEGER AS item,
       first(product_id) OVER (PARTITION BY id ORDER BY product_id <> id, product_id) AS id
FROM (SELECT product_id, coalesce(uuid, product_id) AS id FROM products LEFT JOIN twins USING (product_id));

CREATE OR REPLACE TABLE forecast_items AS SELECT DISTINCT item, id FROM forecast_goods;

-- Of the purchases that another service counted without listing, we know the first and last time.
CREATE OR REPLACE VIEW dated AS
SELECT user_id, item, epoch_ms(moment) AS ms, n::INTEGER AS n
FROM (
  SELECT user_id, product_id, "timestamp" AS moment, 1 AS n FROM purchases
  UNION ALL
  SELECT user_id, product_id, unnest(["first", "last"]), unnest([unlisted, 0]) FROM purchased WHERE unlisted > 0
)
JOIN forecast_goods USING (product_id);
