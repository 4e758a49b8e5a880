// Remembers that purchases came from another writer, even once every edge is adopted.
// Parameters: none.
// Result: none.
CYPHER 5
MATCH (marker:PlayGraphMeta {name: 'purchases'})
SET marker._had_other_writer = true
