// Each category that a product has, with the names of the products that have none.
// Parameters: $no_category, the names in lower case that stand for none.
// Result: category, name.
CYPHER 5
MATCH (p:Product)
RETURN DISTINCT toStringOrNull(p.category) AS category,
       CASE WHEN toLower(trim(coalesce(toStringOrNull(p.category), ''))) IN $no_category
         THEN toStringOrNull(p.name)
       END AS name
