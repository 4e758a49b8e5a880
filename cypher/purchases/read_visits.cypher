// Phase 1: reads those of the batch's visits that are known.
// Parameters: $visits, each [user_id, receipt_id].
// Result: visits, each [user_id, receipt_id, whether another writer counted it,
//   epoch milliseconds, retailer_id, epoch milliseconds of the line that named the retailer].
CYPHER 5
UNWIND $visits AS key
MATCH (v:Visit {user_id: key[0], receipt_id: key[1]})
RETURN collect([
  key[0], key[1], v._inherited, v.timestamp.epochMillis, v.retailer_id, v._retailer_at_ms
]) AS visits
