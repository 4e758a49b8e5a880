-- Each opt-out with every user whom it may mean. One that means nobody has a null user_id.
-- Reads: opted_out, audience, edges, shoppers, purchased. Makes: opt_outs.

-- A spreadsheet drops leading zeros, and a person keeps them with an apostrophe.
CREATE OR REPLACE MACRO loose(id) AS
  ltrim(lower(nfc_normalize(regexp_replace(id, '\p{Cf}', '', 'g'))), '''0');

-- Of a long number Excel keeps the first 15 digits, and other programs round to them.
CREATE OR REPLACE MACRO with_15_digits(id) AS CASE WHEN regexp_full_match(id, '[0-9]{16,}') THEN [
  id[:15] || repeat('0', length(id) - 15),
  ((TRY_CAST(id[:16] AS BIGINT) + 5) // 10)::TEXT || repeat('0', length(id) - 15)
] ELSE [] END;

CREATE OR REPLACE TABLE opt_outs AS
WITH users AS (
  SELECT user_id::TEXT AS user_id FROM audience UNION SELECT user_id FROM edges
  UNION SELECT user_id FROM shoppers UNION SELECT user_id FROM purchased
), spelled AS (
  SELECT user_id, unnest([id] || with_15_digits(id)) AS spelling
  FROM (SELECT user_id, loose(user_id) AS id FROM users)
), whole AS MATERIALIZED (
  SELECT listed, user_id FROM opted_out LEFT JOIN spelled ON spelling = loose(listed)
), pieces AS (
  -- A line that means nobody may hold more than the id, such as a date after a bar.
  SELECT listed, unnest(regexp_extract_all(listed, '[^|;,''\s]+')) AS piece
  FROM whole
  WHERE user_id IS NULL
)
SELECT listed, user_id FROM whole
UNION ALL
SELECT listed, user_id FROM pieces JOIN spelled ON spelling = loose(piece)
