// Deletes nodes whose relationships have been moved. Those that stay gain their labels too.
// Parameters: $merges, each [element id that goes, element id that stays, properties to set].
// Result: none.
CYPHER 5
UNWIND $merges AS merge
MATCH (extra), (kept)
WHERE elementId(extra) = merge[0] AND elementId(kept) = merge[1]
WITH extra, kept, merge[2] AS gained, labels(extra) AS labels
DELETE extra
SET kept += gained, kept:$(labels)
