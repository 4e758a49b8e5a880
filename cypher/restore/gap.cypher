// The days whose Play events a restored graph may lack.
// Parameters: none.
// Result: first_day and last_day, as text; noted_at. No row if there are none.
CYPHER 5
MATCH (gap:PlayGraphMeta {name: 'gap'})
RETURN gap._first_day AS first_day, gap._last_day AS last_day, gap._noted_at AS noted_at
