-- One table, without the rows of erased users.
-- Reads: exported, erasures.
SELECT * FROM exported WHERE sha256(user_id) NOT IN (SELECT sha256 FROM erasures)
