// A test write. It changes a bookkeeping node, because a write that changes nothing never
// reaches the disk and would succeed on a full one.
// Parameters: none.
// Result: none.
CYPHER 5
MERGE (marker:PlayGraphMeta {name: 'probe'})
SET marker._writes = coalesce(marker._writes, 0) + 1
