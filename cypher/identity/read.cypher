// Which graph this is.
// Parameters: none.
// Result: id; journal, where its journal was last found, or null; has_snapshots.
//   No row if it has no id yet.
CYPHER 5
MATCH (identity:PlayGraphMeta {name: 'identity'})
RETURN identity._id AS id, identity._journal AS journal,
       coalesce(identity._has_snapshots, false) AS has_snapshots
