// Some users' relationships of the types that only another service writes.
// Parameters: $user_ids; $types, ours.
// Result: user_id; item, with the type and the labels of the other end; properties, unless that end
//   is another user, whom they may describe.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})-[r]-(n)
WHERE NOT type(r) IN $types
RETURN user_id, {relationship: type(r), other_end: labels(n)} AS item,
       CASE WHEN n:User AND n <> u THEN {} ELSE properties(r) END AS properties
ORDER BY item.relationship
