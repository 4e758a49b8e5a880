-- All that a parameter can name. A product's id is as stored, and its `uuid` is the same in twins.
-- A brand's id is one spelling, and its `uuid` is the same in all.
-- Reads: games, retailers, products, twins, brands. Makes: named.
CREATE OR REPLACE VIEW named AS
SELECT 'game' AS kind, app_id AS id, app_id AS uuid, app_name AS name FROM games
UNION ALL
SELECT 'retailer', retailer_id, retailer_id, name FROM retailers
UNION ALL
SELECT DISTINCT 'category', category_id, category_id, category FROM products
UNION ALL
SELECT 'brand', brand, brand_id, brand FROM brands
UNION ALL
SELECT 'product', product_id, coalesce(uuid, product_id), name FROM products LEFT JOIN twins USING (product_id)
