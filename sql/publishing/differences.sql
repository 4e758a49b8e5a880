-- How many files the staged ones and the published manifest do not have in common.
-- Reads: staged, listed.
SELECT count(*) FILTER (staged.path IS NULL OR listed.path IS NULL)
       + count(*) - count(DISTINCT coalesce(staged.path, listed.path)) AS files
FROM staged FULL JOIN listed ON staged.path = listed.path AND staged.sha256 = listed.sha256
