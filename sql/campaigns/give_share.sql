-- Gives those who have just been taken in the share that their two files show.
-- Changes: members. Parameters: $holdout, a percent.
UPDATE members SET holdout_percent = $holdout WHERE holdout_percent IS NULL
