// The items of one kind with one of some ids or, if there is none, with a name in any letter case.
// Parameters: $kind, as in games_favouring; $ids; $name; $limit.
// Result: item, a product's or retailer's id, or a category's or brand's name.
CYPHER 5
WITH toLower(normalize($name)) AS name, CASE $kind
  WHEN 'product' THEN COLLECT { MATCH (p:Product) WHERE p.product_id IN $ids RETURN p.product_id }
  WHEN 'category' THEN COLLECT { MATCH (c:Category) WHERE c.category_id IN $ids RETURN c.name }
  WHEN 'retailer' THEN COLLECT { MATCH (t:Retailer) WHERE t.retailer_id IN $ids RETURN t.retailer_id }
  ELSE []
END AS by_id
UNWIND CASE
  WHEN by_id <> [] THEN by_id
  WHEN $kind = 'product' THEN COLLECT {
    MATCH (p:Product) WHERE toLower(normalize(toStringOrNull(p.name))) = name
    RETURN p.product_id LIMIT $limit
  }
  WHEN $kind = 'category' THEN COLLECT {
    MATCH (c:Category) WHERE toLower(normalize(toStringOrNull(c.name))) = name RETURN c.name
  }
  WHEN $kind = 'retailer' THEN COLLECT {
    MATCH (t:Retailer) WHERE toLower(normalize(toStringOrNull(t.name))) = name RETURN t.retailer_id
  }
  ELSE COLLECT {
    MATCH (p:Product) WHERE toLower(normalize(toStringOrNull(p.brand))) = name RETURN p.brand LIMIT 1
  }
END AS item
WITH toStringOrNull(item) AS item WHERE item IS NOT NULL
RETURN DISTINCT item
