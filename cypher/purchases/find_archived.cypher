// Phase 1: reads some pairs' whole archives, and looks up single purchases of others.
// Parameters: $pairs, each [user_id, product_id]; $purchases, each with a receipt_id too.
// Result: entries, each [user_id, product_id, epoch milliseconds, receipt_id].
CYPHER 5
CALL () {
  UNWIND $pairs AS key
  MATCH (a:ArchivedPurchase {user_id: key[0], product_id: key[1]})
  USING INDEX SEEK a:ArchivedPurchase(user_id, product_id, receipt_id)
  WHERE a.receipt_id IS NOT NULL
  RETURN a
  UNION ALL
  UNWIND $purchases AS key
  MATCH (a:ArchivedPurchase {user_id: key[0], product_id: key[1], receipt_id: key[2]})
  RETURN a
}
RETURN collect([a.user_id, a.product_id, a.timestamp.epochMillis, a.receipt_id]) AS entries
