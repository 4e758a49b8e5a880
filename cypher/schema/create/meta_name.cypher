// One bookkeeping node per name.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_meta_name IF NOT EXISTS
FOR (marker:PlayGraphMeta) REQUIRE marker.name IS UNIQUE
