// Counts the purchase graph, from Neo4j's count store.
// Parameters: none.
// Result: one row of counts.
CYPHER 5
CALL () { MATCH ()-[r:PURCHASED]->() RETURN count(r) AS purchased_edges }
CALL () { MATCH (n:ArchivedPurchase) RETURN count(n) AS archived_purchases }
CALL () { MATCH (n:Visit) RETURN count(n) AS visits }
CALL () { MATCH (n:Product) RETURN count(n) AS products }
CALL () { MATCH (n:Category) RETURN count(n) AS categories }
CALL () { MATCH (n:Retailer) RETURN count(n) AS retailers }
CALL () { MATCH (n:Community) RETURN count(n) AS communities }
CALL () { MATCH (n:StaleShopper) RETURN count(n) AS stale_users }
CALL () { MATCH (n:StaleProduct) RETURN count(n) AS stale_products }
RETURN purchased_edges, archived_purchases, visits, products, categories, retailers, communities,
       stale_users, stale_products
