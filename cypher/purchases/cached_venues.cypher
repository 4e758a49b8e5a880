// Reads what the retailer service said lately about these stores.
// Parameters: $names; $since, the oldest answer that still counts.
// Result: name, venue_type (null if the service did not know the store).
CYPHER 5
UNWIND $names AS name
MATCH (answer:PlayGraphMeta {name: 'venue/' + name})
WHERE answer._asked_at > $since
RETURN name, answer._venue_type AS venue_type
