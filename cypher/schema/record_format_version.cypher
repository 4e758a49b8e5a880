// Records the format version on a graph that has none.
// Parameters: $version.
// Result: none.
CYPHER 5
MERGE (marker:PlayGraphMeta {name: 'format'})
ON CREATE SET marker.version = $version
