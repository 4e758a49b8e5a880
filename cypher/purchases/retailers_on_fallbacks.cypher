// Lists a page of the retailers whose venue type is only the default.
// Parameters: $after, the last name of the page before; $limit; $venue_type, the default.
// Result: name, in order.
CYPHER 5
MATCH (t:Retailer)
WHERE t.retailer_id > 'RET_' + $after AND t.retailer_id = 'RET_' + t.name
  AND t._venue_at_ms IS NULL AND coalesce(t.venue_type, '') IN ['', $venue_type]
RETURN t.name AS name
ORDER BY t.retailer_id
LIMIT $limit
