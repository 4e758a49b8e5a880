// Gives the graph an id, unless it has one.
// Parameters: $id.
// Result: id, the one that it has now.
CYPHER 5
MERGE (identity:PlayGraphMeta {name: 'identity'})
ON CREATE SET identity._id = $id
RETURN identity._id AS id
