// Finds archived purchases whose edge is gone, or has been made anew by a later purchase.
// Parameters: $ids, of users; $cap.
// Result: user_id, product_id, problem.
CYPHER 5
UNWIND $ids AS user_id
MATCH (a:ArchivedPurchase {user_id: user_id})
WHERE a.product_id IS NOT NULL AND a.receipt_id IS NOT NULL
WITH user_id, a.product_id AS product_id, count(*) AS archived
MATCH (u:User {user_id: user_id})
WITH user_id, product_id, archived,
     [(u)-[r:PURCHASED]->(p) WHERE p.product_id = product_id | size(r.receipt_ids)] AS lengths
WHERE all(length IN lengths WHERE length < $cap)
RETURN user_id, product_id,
       'archived purchases ' + CASE WHEN lengths = [] THEN 'without an edge: '
         ELSE 'although the arrays have room: ' END + archived AS problem
