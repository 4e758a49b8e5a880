// Reads our own copy of a consumer group's offsets, which Kafka forgets after a week of silence.
// Parameters: $key, the group and topic.
// Result: partition, offset.
CYPHER 5
MATCH (kept:PlayGraphMeta {name: 'offsets/' + $key})
UNWIND range(0, size(kept._partitions) - 1) AS index
RETURN kept._partitions[index] AS partition, kept._offsets[index] AS offset
