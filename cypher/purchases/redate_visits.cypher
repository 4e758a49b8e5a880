// Phase 1: finds the last visit again after one moved, and removes a SHOPS_AT that has none left.
// Parameters: $pairs, each [user_id, retailer_id].
// Result: none.
CYPHER 5
UNWIND $pairs AS pair
MATCH (:User {user_id: pair[0]})-[s:SHOPS_AT]->(:Retailer {retailer_id: pair[1]})
CALL (pair) {
  MATCH (v:Visit {user_id: pair[0]})
  USING INDEX SEEK v:Visit(user_id, receipt_id)
  WHERE v.receipt_id IS NOT NULL AND v.retailer_id = pair[1]
  RETURN max(v.timestamp) AS latest
}
SET s.last_visit = CASE
  WHEN latest IS NULL OR s._inherited_last_visit > latest THEN s._inherited_last_visit
  ELSE latest
END
WITH s
WHERE s.frequency <= 0
DELETE s
