// Locks the users, as another writer does when it dates them, and lists what they have bought.
// Parameters: $user_ids.
// Result: pairs, each [user_id, product_id].
CYPHER 5
UNWIND $user_ids AS user_id
MATCH (u:User {user_id: user_id})
SET u._lock = true
REMOVE u._lock
WITH u, user_id
MATCH (u)-[:PURCHASED]->(p:Product)
WHERE p.product_id IS :: STRING NOT NULL
RETURN collect([user_id, p.product_id]) AS pairs
