-- Adds one group of a list that was saved before it had a record. give_share.sql completes them.
-- Reads: listed_before. Changes: members. Parameters: $name; $held_out; $at_ms.
INSERT INTO members
SELECT DISTINCT ON (user_id) $name, user_id, $held_out, make_timestamptz($at_ms::BIGINT * 1000),
       app_id, product_id, if(app_id IS NULL, NULL, [app_id]), NULL
FROM listed_before ANTI JOIN members USING (user_id)
