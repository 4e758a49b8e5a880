// Phase 1: stores new visits, and revises those whose time or retailer changed.
// Parameters: $added and $revised, each [user_id, receipt_id, epoch milliseconds] and, if a
//   store is named, [retailer_id, epoch milliseconds of the line that named it].
// Result: none.
CYPHER 5
CALL () {
  UNWIND $revised AS visit
  MATCH (v:Visit {user_id: visit[0], receipt_id: visit[1]})
  SET v.timestamp = datetime.fromepochmillis(visit[2]),
      v.retailer_id = visit[3],
      v._retailer_at_ms = visit[4]
}
UNWIND $added AS visit
CREATE (:Visit {
  user_id: visit[0],
  receipt_id: visit[1],
  timestamp: datetime.fromepochmillis(visit[2]),
  retailer_id: visit[3],
  _retailer_at_ms: visit[4]
})
