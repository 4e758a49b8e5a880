// Adds findings of a build that no reader sees yet. It can be repeated.
// Parameters: $build; $nodes, each a map of all properties.
// Result: none.
CYPHER 5
UNWIND $nodes AS node
// MERGE takes no hint, and a plan made while there is no finding would scan them all.
OPTIONAL MATCH (stored:Affinity {key: node.key, rank: node.rank})
USING INDEX SEEK stored:Affinity(key, rank)
WITH node, $build + '/' + node.kind + '/' AS prefix WHERE stored IS NULL
CREATE (a:Affinity)
// Another service's name may be longer than an index can hold.
SET a = node, a._by_id = prefix + left(node[coalesce(node.kind, '') + '_id'], 1024),
    a._by_name = prefix + left(toLower(normalize(node.name)), 1024)
