-- The paths for the ledger, as JSON: this build's, and those of earlier builds if asked for.
-- Reads: coming, ours. Parameters: $with_earlier.
SELECT to_json(path)::VARCHAR AS entry
FROM (FROM coming UNION FROM ours WHERE $with_earlier)
ORDER BY path
