-- Every spelling of a category.
-- Reads: products.
SELECT DISTINCT category, category_id FROM products WHERE category IS NOT NULL
