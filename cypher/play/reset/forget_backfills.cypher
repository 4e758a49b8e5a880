// Deletes the notes of which days have been backfilled.
// Parameters: $limit.
// Result: deleted.
CYPHER 5
MATCH (note:PlayGraphMeta)
WHERE note.name STARTS WITH 'backfill/'
WITH note LIMIT $limit
DELETE note
RETURN count(*) AS deleted
