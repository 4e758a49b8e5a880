// The size of the graph. Each count comes from Neo4j's count store, so nothing is scanned.
// Parameters: none.
// Result: users, games, plays_edges, products, purchased_edges.
CYPHER 5
CALL () { MATCH (n:User) RETURN count(n) AS users }
CALL () { MATCH (n:Game) RETURN count(n) AS games }
CALL () { MATCH ()-[r:PLAYS]->() RETURN count(r) AS plays_edges }
CALL () { MATCH (n:Product) RETURN count(n) AS products }
CALL () { MATCH ()-[r:PURCHASED]->() RETURN count(r) AS purchased_edges }
RETURN users, games, plays_edges, products, purchased_edges
