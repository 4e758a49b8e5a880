-- SQLite: keeps one row of an export.
-- Parameters: the user's id, the section, the row as JSON.
INSERT INTO spool VALUES (?, ?, ?)
