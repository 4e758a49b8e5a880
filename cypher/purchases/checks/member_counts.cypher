// Finds communities that are empty, or whose member count is not true.
// Parameters: $ids, of communities.
// Result: community_id, member_count, members.
CYPHER 5
UNWIND $ids AS community_id
MATCH (m:Community {community_id: community_id})
WITH community_id, m, COUNT { (m)<-[:MEMBER_OF]-() } AS members
WHERE coalesce(m.member_count <> members, true) OR NOT EXISTS { (m)--() }
RETURN community_id, m.member_count AS member_count, members
