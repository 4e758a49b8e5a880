// Reads every copy of a consumer group's offsets for a topic's name, which may have been reused.
// Parameters: $prefix, what the copies' keys start with.
// Result: log_id, the rest of the key; partitions and offsets, parallel lists.
CYPHER 5
MATCH (kept:PlayGraphMeta)
WHERE kept.name STARTS WITH 'offsets/' + $prefix
RETURN substring(kept.name, size('offsets/' + $prefix)) AS log_id, kept._partitions AS partitions,
       kept._offsets AS offsets
