// The users named by the next page of the archive, whether or not they exist.
// Parameters: $after, the last id of the page before, or ''; $limit, in archived milestones.
// Result: user_ids.
CYPHER 5
MATCH (a:ArchivedMilestone)
USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
WHERE a.user_id > $after AND a.app_id IS NOT NULL AND a.transaction_id IS NOT NULL
WITH a.user_id AS user_id
ORDER BY user_id
LIMIT $limit
RETURN collect(DISTINCT user_id) AS user_ids
