// Phase 1: stores the milestones that overflow their arrays. Their edges are locked.
// Parameters: $pairs, each {app_id, user_id, entries}; an entry is
//   [epoch milliseconds, transaction id, points].
// Result: none.
CYPHER 5
UNWIND $pairs AS pair
UNWIND pair.entries AS entry
CREATE (:ArchivedMilestone {
  user_id: pair.user_id,
  app_id: pair.app_id,
  transaction_id: entry[1],
  timestamp: datetime.fromepochmillis(entry[0]),
  points: entry[2]
})
