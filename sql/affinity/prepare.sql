-- Who bought what within the window, and who played what. An item is a product, brand, category
-- or retailer that enough shoppers have in common. Shoppers, items and games are numbered from 0.
-- Reads: purchases, products, twins, product_brands, visits, shops_at, retailers, edges, milestones,
--   games, affinity_window. Makes: banded, items, took, affinity_games, played.
CREATE OR REPLACE MACRO in_window(moment) AS
  epoch_ms(moment) > (SELECT since_ms FROM affinity_window)
  AND epoch_ms(moment) <= (SELECT at_ms FROM affinity_window);

-- A product that is stored under two forms of its id is one product, described by its UUID's node.
CREATE OR REPLACE TABLE goods AS
SELECT product_id, id, (dense_rank() OVER (ORDER BY id) - 1)::INTEGER AS thing,
       first(name) OVER twin AS name, first(category_id) OVER twin AS category_id,
       product_brands.brand, brand_id
FROM (SELECT *, coalesce(uuid, product_id) AS id FROM products LEFT JOIN twins USING (product_id))
LEFT JOIN product_brands USING (product_id)
WINDOW twin AS (PARTITION BY id ORDER BY product_id <> id, product_id);

CREATE OR REPLACE TABLE things AS
SELECT DISTINCT thing, 'product' AS kind, id, name FROM goods
UNION ALL
SELECT (-row_number() OVER (ORDER BY kind, id))::INTEGER, *
FROM (
  SELECT 'category' AS kind, category_id AS id, arg_max(category, (coalesce(category_at_ms, 0), category))
  FROM products
  WHERE category_id <> (SELECT uncategorized FROM affinity_window)
  GROUP BY category_id
  UNION ALL
  -- A brand is shown as most of its products spell it.
  SELECT 'brand', brand_id, trim(arg_max(brand, (spelled_so, brand)))
  FROM (SELECT brand_id, brand, count(DISTINCT id) AS spelled_so FROM goods GROUP BY ALL)
  WHERE brand_id IS NOT NULL
  GROUP BY brand_id
  UNION ALL
  SELECT 'retailer', retailer_id, name FROM retailers
);

CREATE OR REPLACE TABLE numbered AS
SELECT user_id, (row_number() OVER () - 1)::INTEGER AS shopper
FROM (SELECT DISTINCT user_id FROM purchases WHERE in_window("timestamp"));

CREATE OR REPLACE TABLE had AS
SELECT DISTINCT shopper, thing
FROM purchases JOIN numbered USING (user_id) JOIN goods USING (product_id)
WHERE in_window("timestamp");

CREATE OR REPLACE TABLE banded AS
SELECT shopper, floor(ln(count(*)) / ln((SELECT ratio FROM affinity_window)))::INTEGER AS band
FROM had
GROUP BY shopper;

INSERT INTO had
SELECT DISTINCT shopper, things.thing
FROM had
JOIN (SELECT DISTINCT thing, category_id FROM goods) USING (thing)
JOIN things ON kind = 'category' AND id = category_id;

INSERT INTO had
SELECT DISTINCT shopper, things.thing
FROM had
JOIN (SELECT DISTINCT thing, brand_id FROM goods) USING (thing)
JOIN things ON kind = 'brand' AND id = brand_id;

-- Of another service's visits, only the last to each retailer has a time.
INSERT INTO had
SELECT DISTINCT shopper, thing
FROM (
  SELECT user_id, retailer_id FROM visits WHERE in_window("timestamp")
  UNION ALL
  SELECT user_id, retailer_id FROM shops_at WHERE in_window(last_visit)
)
JOIN numbered USING (user_id)
JOIN things ON kind = 'retailer' AND id = retailer_id
SEMI JOIN banded USING (shopper);

CREATE OR REPLACE TABLE items AS
SELECT (row_number() OVER (ORDER BY kind, id) - 1)::INTEGER AS item, things.*
FROM things
SEMI JOIN (
  SELECT thing FROM had GROUP BY thing HAVING count(*) >= (SELECT fewest_buyers FROM affinity_window)
) USING (thing);

CREATE OR REPLACE TABLE took AS SELECT shopper, item FROM had JOIN items USING (thing);
DROP TABLE had;

CREATE OR REPLACE TABLE affinity_games AS
SELECT (row_number() OVER (ORDER BY app_id) - 1)::INTEGER AS game, app_id, app_name, players_ever
FROM (
  SELECT app_id, count(*) AS players_ever
  FROM edges
  WHERE epoch_ms("first") <= (SELECT at_ms FROM affinity_window)
  GROUP BY app_id
)
LEFT JOIN games USING (app_id);

CREATE OR REPLACE TABLE played AS
SELECT DISTINCT game, shopper, band
FROM (
  SELECT user_id, app_id FROM milestones WHERE in_window("timestamp")
  UNION ALL
  SELECT user_id, app_id FROM edges WHERE in_window(install_date)
)
JOIN affinity_games USING (app_id)
JOIN numbered USING (user_id)
JOIN banded USING (shopper);
