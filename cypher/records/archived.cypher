// The archived milestones of these pairs. Read the edges first, and drop repeated ids.
// Parameters: $pairs, a list of {user_id, app_id}.
// Result: user_id, app_id and the parallel lists timestamps (epoch milliseconds),
// transaction_ids and points_earned, in no order.
CYPHER 5
UNWIND $pairs AS pair
MATCH (m:ArchivedMilestone {user_id: pair.user_id, app_id: pair.app_id})
WHERE m.transaction_id IS NOT NULL
RETURN pair.user_id AS user_id, pair.app_id AS app_id,
       collect(m.timestamp.epochMillis) AS timestamps,
       collect(m.transaction_id) AS transaction_ids,
       collect(m.points) AS points_earned
