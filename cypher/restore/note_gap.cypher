// Records the days whose Play events a restored graph may lack, with any that it lacked already.
// Parameters: $first_day and $last_day, as text; $now.
// Result: none.
CYPHER 5
MERGE (gap:PlayGraphMeta {name: 'gap'})
SET gap._first_day = CASE WHEN gap._first_day < $first_day THEN gap._first_day ELSE $first_day END,
    gap._last_day = $last_day,
    gap._noted_at = $now
