-- The published manifest's files, and whether each is there.
-- Reads: listed, present.
SELECT listed.path, listed.sha256, present.path IS NOT NULL AS is_present
FROM listed LEFT JOIN present USING (path)
