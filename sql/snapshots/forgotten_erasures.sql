-- How many of an old snapshot's erased users the new one does not know of.
-- Reads: gone_erasures, erasures.
SELECT count(*) AS users FROM gone_erasures ANTI JOIN erasures USING (sha256)
