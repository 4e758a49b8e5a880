// Records that a person has given up some data, under a number that is higher than any before.
// The number is at least the clock's, so that it also exceeds those of a database that was lost.
// Parameters: $keys, as graph/losses.py makes them.
// Result: none.
CYPHER 5
MERGE (losses:PlayGraphMeta {name: 'losses'})
SET losses._lock = true
REMOVE losses._lock
WITH losses, coalesce(properties(losses)._number, 0) + 1 AS next, timestamp() AS clock
WITH losses, CASE WHEN clock > next THEN clock ELSE next END AS number
SET losses._number = number
WITH number
UNWIND $keys AS key
MERGE (loss:PlayGraphMeta {name: 'loss/' + key})
SET loss._number = number
