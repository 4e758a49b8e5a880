// Notes on locked edges what they have lost, or that they are whole again.
// Parameters: $gaps, each [element id, the fields of Gap in checks/gap.py as a list, or null].
// Result: none.
CYPHER 5
UNWIND $gaps AS gap
MATCH ()-[r:PLAYS]->()
WHERE elementId(r) = gap[0]
SET r._gap = gap[1]
