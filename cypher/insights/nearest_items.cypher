// The names of one kind of item that share the most pairs of letters with a text, for their length.
// Parameters: $kind, as in games_favouring; $text; $limit.
// Result: name.
CYPHER 5
WITH toLower(normalize($text)) AS text
WITH [i IN range(0, size(text) - 2) | substring(text, i, 2)][..40] AS pairs
CALL () {
  UNWIND CASE WHEN $kind IN ['product', 'brand'] THEN [1] END AS _
  CALL () { MATCH (p:Product) RETURN CASE $kind WHEN 'brand' THEN p.brand ELSE p.name END AS name }
  RETURN name
  UNION ALL
  MATCH (c:Category) WHERE $kind = 'category' RETURN c.name AS name
  UNION ALL
  MATCH (t:Retailer) WHERE $kind = 'retailer' RETURN t.name AS name
}
WITH DISTINCT pairs, name WHERE name IS :: STRING NOT NULL
WITH pairs, name, toLower(normalize(name)) AS lowered
RETURN name
ORDER BY size([pair IN pairs WHERE lowered CONTAINS pair]) / (size(pairs) + size(name) + 1.0) DESC, name
LIMIT $limit
