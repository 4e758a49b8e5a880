// Records what a day's load counted, in place of any earlier load of that day.
// Parameters: $kind (installs or transactions), $entry (the day as YYYY-MM-DD, and its counts), $now.
// Result: none.
CYPHER 5
MERGE (loaded:PlayGraphMeta {name: 'backfill/' + $kind + '/' + $entry.day})
SET loaded += $entry, loaded.loaded_at = $now
