// The journal entries that this graph has had applied.
// Parameters: none.
// Result: ids.
CYPHER 5
MATCH (mark:PlayGraphMeta)
WHERE mark.name STARTS WITH 'journal/'
RETURN collect(substring(mark.name, size('journal/'))) AS ids
