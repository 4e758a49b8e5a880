// Finds one item's findings in one build, by its id.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE INDEX playgraph_affinity_by_id IF NOT EXISTS
FOR (a:Affinity) ON (a._by_id)
