-- Each product that has a real brand. Twins share one: the newest, and then that of the UUID's node.
-- Reads: products, twins, brands. Makes: product_brands.
CREATE OR REPLACE VIEW product_brands AS
WITH stored AS (
  SELECT product_id, coalesce(uuid, product_id) AS id, brand, coalesce(brand_at_ms, 0) AS at_ms
  FROM products LEFT JOIN twins USING (product_id)
), settled AS (
  SELECT id, brand, brand_id
  FROM stored JOIN brands USING (brand)
  QUALIFY row_number() OVER (PARTITION BY id ORDER BY at_ms DESC, product_id <> id, brand DESC) = 1
)
SELECT product_id, settled.brand, brand_id FROM stored JOIN settled USING (id)
