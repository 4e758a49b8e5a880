-- The digest of every erased user.
-- Reads: erasures.
SELECT sha256 FROM erasures
