// Finds the users' PURCHASED edges whose arrays, archive and aggregates disagree.
// Parameters: $ids, of users; $cap.
// Result: user_id, product_id, problem.
CYPHER 5
UNWIND $ids AS user_id
MATCH (u:User {user_id: user_id})-[r:PURCHASED]->(p)
WITH user_id, p, collect(r) AS edges
WITH user_id, p.product_id AS product_id, size(edges) AS copies, head(edges) AS r
WITH user_id, product_id, copies, r,
     coalesce(r.timestamps, []) AS timestamps, coalesce(r.receipt_ids, []) AS receipt_ids
CALL (user_id, product_id, receipt_ids) {
  WITH * WHERE size(receipt_ids) >= $cap
  // The index serves two of its three properties only with this test of the third.
  MATCH (a:ArchivedPurchase {user_id: user_id, product_id: product_id})
  WHERE a.receipt_id IS NOT NULL AND NOT a.receipt_id IN receipt_ids
  RETURN count(a) AS archived, min(a.timestamp) AS oldest, max(a.timestamp) AS newest
}
WITH user_id, product_id, CASE
  WHEN copies > 1 THEN 'several edges join this user and product'
  WHEN size(timestamps) <> size(receipt_ids) THEN 'the arrays differ in length'
  WHEN size(receipt_ids) > $cap THEN 'the arrays hold ' + size(receipt_ids) + ' entries'
  WHEN any(i IN range(1, size(receipt_ids) - 1) WHERE receipt_ids[i] IN receipt_ids[..i])
    THEN 'a receipt id repeats'
  WHEN newest > timestamps[0]
    OR any(i IN range(1, size(timestamps) - 1) WHERE timestamps[i] < timestamps[i - 1])
    THEN 'the entries are out of order'
  WHEN coalesce(r.times, 0) <> size(receipt_ids) + archived + coalesce(r._unlisted, 0)
    THEN 'times is ' + coalesce(r.times, 0) + ' for ' + (size(receipt_ids) + archived) + ' receipts'
  WHEN r._unlisted IS NOT NULL THEN null
  WHEN coalesce(r.last.epochMillis <> timestamps[-1].epochMillis, true)
    THEN 'last is not the newest time'
  WHEN coalesce(abs(
    r.avg_interval_days * (r.times - 1)
    - (r.last.epochMillis - coalesce(oldest, timestamps[0]).epochMillis) / 86400000.0
  ) > 0.000001, true) THEN 'avg_interval_days does not span the history'
END AS problem
WHERE problem IS NOT NULL
RETURN user_id, product_id, problem
