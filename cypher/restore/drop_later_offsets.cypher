// Removes the copies of offsets that a snapshot does not have, so that those topics are read anew.
// Parameters: $keys, those that it has.
// Result: none.
CYPHER 5
MATCH (kept:PlayGraphMeta)
WHERE kept.name STARTS WITH 'offsets/' AND NOT substring(kept.name, size('offsets/')) IN $keys
DELETE kept
