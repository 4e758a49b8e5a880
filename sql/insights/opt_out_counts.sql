-- How many of an audience have opted out, and how many opt-outs mean no user in the snapshot.
-- Reads: audience, opt_outs.
SELECT (SELECT count(*) FROM audience WHERE user_id::TEXT IN (SELECT user_id FROM opt_outs)) AS excluded,
       count(DISTINCT listed) - count(DISTINCT listed) FILTER (user_id IS NOT NULL) AS unmatched
FROM opt_outs
