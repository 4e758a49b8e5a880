// Phase 1: finds which of a batch's milestones are in the archive. Their edges are locked.
// Parameters: $pairs, each {app_id, user_id, transaction_ids}.
// Result: app_id, user_id, entries, each [epoch milliseconds, transaction id, points].
CYPHER 5
UNWIND $pairs AS pair
UNWIND pair.transaction_ids AS transaction_id
MATCH (a:ArchivedMilestone {user_id: pair.user_id, app_id: pair.app_id, transaction_id: transaction_id})
USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
RETURN pair.app_id AS app_id, pair.user_id AS user_id,
       collect([a.timestamp.epochMillis, transaction_id, a.points]) AS entries
