// Records when housekeeping went through the staging store for erased users.
// Parameters: $now; $erased, how many users had been erased by then.
// Result: none.
CYPHER 5
MERGE (erasures:PlayGraphMeta {name: 'erasures'})
SET erasures._searched_at = $now, erasures._searched_for = $erased,
    erasures._first_searched_at = coalesce(erasures._first_searched_at, $now)
