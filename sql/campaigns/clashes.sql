-- How many of an earlier list's holdout the campaign addresses.
-- Reads: listed_before, members.
SELECT count(*) AS users FROM members SEMI JOIN listed_before USING (user_id) WHERE NOT held_out
