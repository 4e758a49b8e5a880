// Counts the edges that adoption would rewrite.
// Parameters: $cap, the length that arrays are cut to.
// Result: edges, long_arrays, repeated_receipts.
CYPHER 5
MATCH ()-[r:PURCHASED]->()
WHERE NOT coalesce(r._times = r.times, false)
WITH coalesce(r.receipt_ids, []) AS ids
RETURN count(*) AS edges,
       count(CASE WHEN size(ids) > $cap THEN 1 END) AS long_arrays,
       sum(size(ids) - COUNT { UNWIND ids AS id RETURN DISTINCT id }) AS repeated_receipts
