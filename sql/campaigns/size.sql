-- A campaign's size. Those `drawn` entered under a share above 0, which implies `due_held_out`.
-- Reads: members.
SELECT count(*) AS members, count(*) FILTER (held_out) AS held_out,
       min(entered_at) AS first_entry, max(entered_at) AS last_entry,
       count(*) FILTER (holdout_percent > 0) AS drawn,
       count(*) FILTER (holdout_percent > 0 AND held_out) AS drawn_held_out,
       coalesce(sum(holdout_percent::DECIMAL(9, 6)), 0)::DOUBLE / 100 AS due_held_out
FROM members
