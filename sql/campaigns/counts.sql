-- How an audience divides.
-- Reads: audience, members.
SELECT count(*) FILTER (held_out IS NOT true) AS users, count(*) FILTER (held_out) AS held_out
FROM (SELECT user_id::TEXT AS user_id FROM audience) LEFT JOIN members USING (user_id)
