// Phase 1: finds which of a batch's milestones are in the archive. Their edges are locked.
// Parameters: $pairs, each {app_id, user_id, transaction_ids, since_ms}. Unless since_ms is null,
//   all that the pair has archived with that time or a later one is found too.
// Result: app_id, user_id, entries, each [epoch milliseconds, transaction id, points].
CYPHER 5
// One UNION for all pairs: inside a pair's own, Neo4j counts its list's memory again for each row.
CALL () {
  UNWIND $pairs AS pair
  UNWIND pair.transaction_ids AS transaction_id
  MATCH (a:ArchivedMilestone {user_id: pair.user_id, app_id: pair.app_id, transaction_id: transaction_id})
  USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
  RETURN a
  UNION
  UNWIND $pairs AS pair
  // A seek from null reads nothing, where a WHERE would be applied after it.
  WITH pair, CASE WHEN pair.since_ms IS NOT NULL THEN pair.user_id END AS user_id
  MATCH (a:ArchivedMilestone {user_id: user_id, app_id: pair.app_id})
  USING INDEX SEEK a:ArchivedMilestone(user_id, app_id, transaction_id)
  WHERE a.transaction_id IS NOT NULL AND a.timestamp.epochMillis >= pair.since_ms
  RETURN a
}
RETURN a.app_id AS app_id, a.user_id AS user_id,
       collect([a.timestamp.epochMillis, a.transaction_id, a.points]) AS entries
