// Finds the active offers that are due to expire.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE INDEX playgraph_plays_expiry IF NOT EXISTS
FOR ()-[r:PLAYS]-() ON (r.status, r.expires_at)
