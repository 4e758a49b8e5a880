// What the latest load of each day counted.
// Parameters: $kind (installs or transactions).
// Result: a row per loaded day, oldest first.
CYPHER 5
MATCH (loaded:PlayGraphMeta)
WHERE loaded.name STARTS WITH 'backfill/' + $kind + '/'
RETURN loaded.day AS day, loaded.table AS table, loaded.warehouse_rows AS warehouse_rows,
       loaded.written AS written, loaded.known AS known, loaded.ignored AS ignored,
       loaded.rejected AS rejected, loaded.loaded_at AS loaded_at,
       loaded.first_reason AS first_reason, loaded.first_ignored_by AS first_ignored_by,
       loaded.first_owner AS first_owner, loaded.rejected_rows_file AS rejected_rows_file
ORDER BY day
