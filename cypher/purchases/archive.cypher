// Phase 1: stores the purchases that overflow their arrays, and removes those that are back.
// Parameters: $archived, each [user_id, product_id, epoch milliseconds, receipt_id];
//   $restored, each [user_id, product_id, receipt_id].
// Result: none.
CYPHER 5
CALL () {
  UNWIND $restored AS key
  MATCH (a:ArchivedPurchase {user_id: key[0], product_id: key[1], receipt_id: key[2]})
  DELETE a
}
UNWIND $archived AS entry
MERGE (a:ArchivedPurchase {user_id: entry[0], product_id: entry[1], receipt_id: entry[3]})
SET a.timestamp = datetime.fromepochmillis(entry[2])
