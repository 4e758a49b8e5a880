// Serves other services' search for repurchase candidates, under the name that they know it by.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE INDEX purchased_last_idx IF NOT EXISTS
FOR ()-[r:PURCHASED]-() ON (r.last)
