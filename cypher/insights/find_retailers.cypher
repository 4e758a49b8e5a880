// The retailer with this id or, if there is none, those with this name in any letter case.
// Parameters: $retailer.
// Result: retailer_id, in order.
CYPHER 5
OPTIONAL MATCH (by_id:Retailer {retailer_id: $retailer})
CALL (by_id) {
  WITH by_id WHERE by_id IS NOT NULL
  RETURN by_id AS t
  UNION
  WITH by_id WHERE by_id IS NULL
  MATCH (t:Retailer)
  WHERE toLower(normalize(t.name)) = toLower(normalize($retailer))
  RETURN t
}
RETURN DISTINCT t.retailer_id AS retailer_id
ORDER BY retailer_id
