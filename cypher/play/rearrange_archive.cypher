// Phase 1: gives archived milestones another time or other points, and removes those that have
// gone back into the arrays. Their edges are locked.
// Parameters: $pairs, each [user_id, app_id, entries, the transaction ids to remove]; an entry is
//   [epoch milliseconds, transaction id, points].
// Result: none.
CYPHER 5
UNWIND $pairs AS pair
CALL (pair) {
  UNWIND pair[2] AS entry
  MATCH (a:ArchivedMilestone {user_id: pair[0], app_id: pair[1], transaction_id: entry[1]})
  USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
  SET a.timestamp = datetime.fromepochmillis(entry[0]), a.points = entry[2]
}
UNWIND pair[3] AS id
MATCH (gone:ArchivedMilestone {user_id: pair[0], app_id: pair[1], transaction_id: id})
USING INDEX SEEK gone:ArchivedMilestone(user_id, app_id, transaction_id)
DETACH DELETE gone
