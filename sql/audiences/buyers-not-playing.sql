-- Bought something lately, and have never played a game.
-- $category (category, optional): They bought from this category. Repeat it for several.
-- $product (product, optional): They bought this product.
-- $brand (brand, optional): What they bought was of this brand, also within a category.
-- Needs one of: category, product, brand
-- $game (game, optional): The game that they have never played. Without it, they have played none.
-- $shopped_days (number, default 90): What lately means.
SELECT user_id, count(*) AS purchases, max("timestamp") AS last_purchase,
       arg_max(name, ("timestamp", product_id)) AS last_product,
       arg_max(category, ("timestamp", product_id)) AS last_category
FROM purchases
JOIN products USING (product_id)
ANTI JOIN (
  SELECT user_id
  FROM edges
  WHERE "first" <= snapshot_at() AND coalesce(list_contains($game::TEXT[], app_id), true)
) USING (user_id)
WHERE (list_contains($category::TEXT[], category_id) OR list_contains($product::TEXT[], product_id)
       OR coalesce($category::TEXT[], $product::TEXT[]) IS NULL)
  AND ($brand::TEXT[] IS NULL
       OR product_id IN (SELECT product_id FROM product_brands WHERE list_contains($brand::TEXT[], brand)))
  AND "timestamp" BETWEEN snapshot_at() - to_days($shopped_days::INTEGER) AND snapshot_at()
GROUP BY user_id
ORDER BY last_purchase DESC, user_id
