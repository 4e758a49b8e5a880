-- The ids of the users who have been erased since the snapshot.
-- Reads: stored_users, with the user_id of every stored row; newly_erased.
SELECT user_id
FROM (SELECT DISTINCT user_id FROM stored_users)
WHERE sha256(user_id) IN (SELECT sha256 FROM newly_erased)
