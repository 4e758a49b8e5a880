// Phase 1: stores annotations. Their users are locked.
// Parameters: $annotations, as annotations/read gives them, with null for a new one's element id.
// Result: none.
CYPHER 5
UNWIND $annotations AS row
WITH row, [ms IN [row[4], row[5], row[7], row[8]] |
  CASE WHEN ms IS NOT NULL THEN datetime.fromepochmillis(ms) END] AS at
WITH row[0] AS id, {
  user_id: row[1], app_id: row[2], transaction_id: row[3], completed_at: at[0], reversed_at: at[1],
  reason: row[6], made_at: at[2], by_hand_at: at[3], hand_reason: row[9], points: row[10],
  reversed_points: row[11], _reversals: row[12]
} AS values
CALL (id, values) {
  WITH * WHERE id IS NOT NULL
  MATCH (a)
  WHERE elementId(a) = id
  SET a = values
}
WITH values WHERE id IS NULL
CREATE (a:PlayAnnotation)
SET a = values
