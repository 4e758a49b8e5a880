-- The paths that this build writes, and those that earlier builds wrote.
-- Reads: staged; listed, the published manifest's files; ledger. Makes: coming, ours.
CREATE OR REPLACE VIEW coming AS SELECT path FROM staged UNION ALL SELECT '_manifest.json';
CREATE OR REPLACE TABLE ours AS
FROM ledger UNION SELECT path FROM listed UNION SELECT '_manifest.json' WHERE EXISTS (FROM listed)
