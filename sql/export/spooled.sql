-- SQLite: one section of one user's export, in the order in which it was read.
-- Parameters: the user's id, the section.
SELECT json FROM spool WHERE user_id = ? AND section = ? ORDER BY rowid
