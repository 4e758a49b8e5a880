// Finds the edges that a crash left between the two phases.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE INDEX playgraph_plays_stale IF NOT EXISTS
FOR ()-[r:PLAYS]-() ON (r._stale_since)
