// Stores our own copy of a consumer group's offsets.
// Parameters: $key, the group and topic; $partitions and $offsets, parallel lists.
// Result: none.
CYPHER 5
MERGE (kept:PlayGraphMeta {name: 'offsets/' + $key})
SET kept._partitions = $partitions, kept._offsets = $offsets
