// Records that the graph has a journal, and where.
// Parameters: $location.
// Result: none.
CYPHER 5
MATCH (identity:PlayGraphMeta {name: 'identity'})
SET identity._journal = $location
