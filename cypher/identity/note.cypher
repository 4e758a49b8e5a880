// Records something beside the graph's id.
// Parameters: $facts, a map of the properties that identity/read gives.
// Result: none.
CYPHER 5
MATCH (identity:PlayGraphMeta {name: 'identity'})
SET identity += $facts
