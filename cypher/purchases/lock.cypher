// Takes the lock that every transaction holds while it changes purchase data.
// Parameters: none.
// Result: none.
CYPHER 5
MERGE (marker:PlayGraphMeta {name: 'purchases'})
SET marker._lock = true
REMOVE marker._lock
