// Records that the days which a restore left open have been backfilled.
// Parameters: $noted_at, as restore/gap gave it, so that a later restore's days stay open.
// Result: none.
CYPHER 5
MATCH (gap:PlayGraphMeta {name: 'gap'})
WHERE gap._noted_at = $noted_at
DELETE gap
