// Takes writers' slots until the transaction ends. Nothing is stored: the lock is the one that the
// uniqueness constraint puts on a new node's name.
// Parameters: $slots, numbers in rising order.
// Result: none.
CYPHER 5
UNWIND $slots AS slot
MERGE (held:PlayGraphMeta {name: 'writer/' + slot})
DELETE held
