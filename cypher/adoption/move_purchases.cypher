// Moves the users' purchases of old-form products to the UUID twins, which exist. A user who
// bought both then has two edges, which the same transaction merges.
// Parameters: $user_ids; $twins, a map from old id to UUID.
// Result: none.
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})-[old:PURCHASED]->(p:Product)
WITH u, old, $twins[p.product_id] AS uuid
WHERE uuid IS NOT NULL
MATCH (twin:Product {product_id: uuid})
CREATE (u)-[moved:PURCHASED]->(twin)
SET moved = properties(old)
DELETE old
