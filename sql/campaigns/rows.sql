-- An audience in its own order: either those who are held out, or the others.
-- Reads: audience, members. Parameters: $held_out, which of the two.
SELECT *
FROM audience
WHERE (user_id::TEXT IN (SELECT user_id FROM members WHERE held_out)) = $held_out
ORDER BY rowid
