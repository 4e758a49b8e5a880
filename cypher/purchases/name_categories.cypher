// Names each category as the most recently categorised of its products spells it.
// Parameters: $ids.
// Result: renamed, the ids of those whose name changed.
CYPHER 5
UNWIND $ids AS id
MATCH (c:Category {category_id: id})
CALL (c) {
  MATCH (c)<-[:IN_CATEGORY]-(p:Product)
  WHERE p._category_id = c.category_id
  RETURN p.category AS name
  ORDER BY p._category_at_ms DESC, name DESC
  LIMIT 1
}
WITH c, name
WHERE c.name IS NULL OR c.name <> name
SET c.name = name
RETURN collect(c.category_id) AS renamed
