-- A campaign's record.
-- Reads: members.
FROM members
