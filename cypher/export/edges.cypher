// Some users' relationships of one of our types.
// Parameters: $user_ids; $type.
// Result: user_id; item, which names the other end without its counts of other users; properties.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (:User {user_id: user_id})-[r]-(n)
WHERE type(r) = $type
RETURN user_id, CASE $type
  WHEN 'PLAYS' THEN n {.app_id, .app_name, .platform, .app_category}
  WHEN 'PURCHASED' THEN n {.product_id, .name, .brand, .category}
  WHEN 'SHOPS_AT' THEN n {.retailer_id, .name, .venue_type}
  WHEN 'SHOPS_IN' THEN n {.category_id, .name}
  ELSE n {.community_id, .name}
END AS item, properties(r) AS properties
ORDER BY coalesce(item.app_id, item.product_id, item.retailer_id, item.category_id, item.community_id)
