// Those of some keys whose loss a person has accepted lately.
// Parameters: $keys; $after, the number that losses/last gave at the time.
// Result: keys.
CYPHER 5
UNWIND $keys AS key
MATCH (loss:PlayGraphMeta {name: 'loss/' + key})
WHERE loss._number > $after
RETURN collect(key) AS keys
