// Counts the communities' members, and removes a community that is empty.
// Parameters: $ids.
// Result: none.
CYPHER 5
UNWIND $ids AS id
MATCH (m:Community {community_id: id})
SET m.member_count = COUNT { (m)<-[:MEMBER_OF]-() }
WITH m
WHERE NOT EXISTS { (m)--() }
DELETE m
