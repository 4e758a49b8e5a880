// Moves a bounded number of relationships, of any type, from nodes that go to nodes that stay.
// Parameters: $merges, each [element id that goes, element id that stays]; $limit.
// Result: moved.
CYPHER 5
UNWIND $merges AS ids
MATCH (extra), (kept)
WHERE elementId(extra) = ids[0] AND elementId(kept) = ids[1]
MATCH (extra)-[old]-()
WITH extra, kept, old LIMIT $limit
// A relationship between two nodes that both go is moved one end at a time.
WITH old, head(collect([extra, kept])) AS ends
WITH old, type(old) AS type,
     CASE startNode(old) WHEN ends[0] THEN ends[1] ELSE startNode(old) END AS source,
     CASE endNode(old) WHEN ends[0] THEN ends[1] ELSE endNode(old) END AS target
CREATE (source)-[moved:$(type)]->(target)
SET moved = properties(old)
DELETE old
RETURN count(*) AS moved
