// How many milestones the PLAYS edges count, archived ones included. It reads every edge.
// Parameters: none.
// Result: milestones.
CYPHER 5
MATCH ()-[r:PLAYS]->(:Game)
WHERE r.times IS :: INTEGER
RETURN sum(r.times) AS milestones
