-- An audience in its own order: either those who are held out, or the others.
-- Reads: audience. Parameters: $salt; $holdout, a percent; $held_out, which of the two.
SELECT *
FROM audience
WHERE is_held_out(user_id, $salt, $holdout) = $held_out
ORDER BY rowid
