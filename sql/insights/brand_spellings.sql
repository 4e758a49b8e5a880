-- Every text that is stored as a brand.
-- Reads: products.
SELECT DISTINCT brand FROM products WHERE brand IS NOT NULL
