// Lists a page of the products, by UUID, whose name, brand or category is not a real one.
// Parameters: $after, the last id of the page before; $limit; $real_rank, of a real name;
//   $brand and $category, the fallbacks.
// Result: product_id, in order.
CYPHER 5
MATCH (p:Product)
WHERE p.product_id > $after
  AND (coalesce(p._name_rank < $real_rank, p.name = 'Product ' + p.product_id, true)
       OR coalesce(p.brand, '') IN ['', $brand]
       OR coalesce(p.category, '') IN ['', $category])
  AND p.product_id =~ '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}'
RETURN p.product_id AS product_id
ORDER BY p.product_id
LIMIT $limit
