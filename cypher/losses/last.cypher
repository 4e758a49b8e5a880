// The number of the latest loss that a person has accepted.
// Parameters: none.
// Result: number, which is 0 if there has been none.
CYPHER 5
OPTIONAL MATCH (losses:PlayGraphMeta {name: 'losses'})
RETURN coalesce(losses._number, 0) AS number
