// Records the receipts that another writer stored as visits that are counted already.
// Parameters: $visits, each [user_id, receipt_id, epoch milliseconds].
// Result: none.
CYPHER 5
UNWIND $visits AS visit
MERGE (v:Visit {user_id: visit[0], receipt_id: visit[1]})
ON CREATE SET v.timestamp = datetime.fromepochmillis(visit[2]), v._inherited = true
