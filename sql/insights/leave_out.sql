-- Takes those who have opted out from an audience.
-- Reads: opt_outs. Changes: audience.
DELETE FROM audience WHERE user_id::TEXT IN (SELECT user_id FROM opt_outs)
