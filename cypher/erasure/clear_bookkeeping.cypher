// Takes an erased user's id out of bookkeeping nodes: an offender goes, a walk starts its lap
// again, and a backfilled day loses its example of a reason.
// Parameters: $names.
// Result: none.
CYPHER 5
UNWIND $names AS name
MATCH (note:PlayGraphMeta {name: name})
REMOVE note._after, note.first_reason, note.first_owner
WITH note, name WHERE name STARTS WITH 'offender/'
DELETE note
