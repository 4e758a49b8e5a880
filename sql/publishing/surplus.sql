-- The files of earlier builds that this one does not write.
-- Reads: ours, coming.
SELECT path FROM ours ANTI JOIN coming USING (path) ORDER BY path
