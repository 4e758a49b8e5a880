// Every entry of the change log, with a number or without.
// Parameters: none.
// Result: ids, their element ids.
CYPHER 5
MATCH (entry:PlayGraphMeta)
WHERE entry:PlayGraphNewChange OR entry.name STARTS WITH 'change/'
RETURN collect(elementId(entry)) AS ids
