// Finds one item's findings in one build, by its name.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE INDEX playgraph_affinity_by_name IF NOT EXISTS
FOR (a:Affinity) ON (a._by_name)
