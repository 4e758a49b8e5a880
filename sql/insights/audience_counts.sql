-- Whether an audience has one row for each user.
-- Reads: audience.
SELECT count(*) AS "rows", count(DISTINCT user_id) AS users FROM audience
