-- The products of some categories, and those that have none.
-- Reads: products. Parameters: $categories, their names.
SELECT product_id, category, name
FROM products
WHERE coalesce(list_contains($categories::TEXT[], category), true)
