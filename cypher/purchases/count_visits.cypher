// Phase 1: changes SHOPS_AT by the visits that this transaction stores, under the users' locks.
// Parameters: $pairs, each [user_id, retailer_id, visits gained, their latest epoch milliseconds,
//   the epoch milliseconds of those that are new].
// Result: counted, how many pairs. One whose retailer is gone is not among them.
CYPHER 5
UNWIND $pairs AS pair
MATCH (u:User {user_id: pair[0]}), (t:Retailer {retailer_id: pair[1]})
// A MERGE would lock the retailer too. The user's lock is enough to keep the edge single.
OPTIONAL MATCH (u)-[found:SHOPS_AT]->(t)
CALL (u, t, found) {
  WITH * WHERE found IS NULL
  CREATE (u)-[made:SHOPS_AT]->(t)
  RETURN collect(made) AS made
}
WITH pair, coalesce(found, made[0]) AS s
// Lost visits that come back are counted already. `_gap` has the fields of Gap in checks/gap.py.
WITH pair, s, s._gap AS gap
WITH pair, s, gap, CASE WHEN gap IS NULL THEN 0
  ELSE size([ms IN pair[4] WHERE gap[0] <= ms <= gap[1]][..gap[2]]) END AS back
SET s.frequency = coalesce(s.frequency, 0) + pair[2] - back
FOREACH (_ IN CASE WHEN back > 0 THEN [1] END |
  SET s._gap = CASE WHEN back < gap[2] THEN [gap[0], gap[1], gap[2] - back, 0] END)
WITH s, pair[3] AS at_ms
FOREACH (_ IN CASE WHEN at_ms > coalesce(s.last_visit.epochMillis, -1) THEN [1] END |
  SET s.last_visit = datetime.fromepochmillis(at_ms))
RETURN count(s) AS counted
