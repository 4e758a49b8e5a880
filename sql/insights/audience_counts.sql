-- How an audience divides, and whether it has one row for each user.
-- Reads: audience. Parameters: $salt and $holdout, as for audience_rows.
SELECT count(*) AS "rows", count(DISTINCT user_id) AS users,
       count(*) FILTER (is_held_out(user_id, $salt, $holdout)) AS held_out
FROM audience
