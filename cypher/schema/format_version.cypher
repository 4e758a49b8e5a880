// Reads the version of the format that this graph is stored in.
// Parameters: none.
// Result: version; no row if PlayGraph has never written here.
CYPHER 5
MATCH (marker:PlayGraphMeta {name: 'format'})
RETURN marker.version AS version
