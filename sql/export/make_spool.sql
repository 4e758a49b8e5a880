-- SQLite: where an export's rows wait until every store has been read.
-- Makes: spool.
CREATE TABLE spool (user_id TEXT, section TEXT, json TEXT);
CREATE INDEX by_user ON spool (user_id, section);
