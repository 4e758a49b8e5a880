-- Some users' rows in one view.
-- Parameters: $view. Reads: that view, wanted_users.
SELECT * FROM query_table($view) WHERE user_id IN (FROM wanted_users) ORDER BY ALL
