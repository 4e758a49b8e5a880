-- The rows of an old snapshot's table that the new one has not simply taken over.
-- Reads: dropped, the parts that the new one lacks; numbered_shared, the others; outdated_now.
SELECT * FROM dropped
UNION ALL
SELECT * EXCLUDE (_row) FROM numbered_shared SEMI JOIN outdated_now USING (_row)
