// Keeps the retailer service's answers for the next runs.
// Parameters: $venues, each {name, venue_type}; $now.
// Result: none.
CYPHER 5
UNWIND $venues AS venue
MERGE (answer:PlayGraphMeta {name: 'venue/' + venue.name})
SET answer._venue_type = venue.venue_type, answer._asked_at = $now
