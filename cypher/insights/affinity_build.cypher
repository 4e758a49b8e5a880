// The daily build whose findings the reads give.
// Parameters: none.
// Result: at, its moment as text; has_brands, whether it tested them. No row if there has been none.
CYPHER 5
MATCH (current:PlayGraphMeta {name: 'affinity'})
WITH properties(current) AS current
WHERE current.build IS NOT NULL
RETURN current.at AS at, coalesce(current.has_brands, false) AS has_brands
