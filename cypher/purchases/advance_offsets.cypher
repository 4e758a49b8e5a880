// Moves our copy of a consumer group's offsets, unless it has changed since the run read it.
// Parameters: $key; $before, the offsets then; $partitions and $offsets, parallel lists.
// Result: none.
CYPHER 5
OPTIONAL MATCH (found:PlayGraphMeta {name: 'offsets/' + $key})
// The lock comes before the comparison.
SET found.name = found.name
WITH found WHERE coalesce(found._offsets, []) = $before
MERGE (kept:PlayGraphMeta {name: 'offsets/' + $key})
SET kept._partitions = $partitions, kept._offsets = $offsets
