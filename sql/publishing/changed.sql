-- The staged files that have to be written. The others are there with the same content, and
-- nobody has touched them since the last manifest was written.
-- Reads: staged, listed, present. Parameters: $trusts_manifest.
WITH intact AS (
  SELECT path, sha256
  FROM listed JOIN present USING (path, size)
  WHERE $trusts_manifest
    AND written_ms <= (SELECT written_ms FROM present WHERE path = '_manifest.json')
)
SELECT path FROM staged ANTI JOIN intact USING (path, sha256) ORDER BY place
