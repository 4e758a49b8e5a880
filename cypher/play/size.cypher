// The size of the Play graph, from Neo4j's own counters.
// Parameters: none.
// Result: users, games, edges, archived_milestones.
CYPHER 5
CALL () { MATCH (u:User) RETURN count(u) AS users }
CALL () { MATCH (g:Game) RETURN count(g) AS games }
CALL () { MATCH ()-[r:PLAYS]->(:Game) RETURN count(r) AS edges }
CALL () { MATCH (a:ArchivedMilestone) RETURN count(a) AS archived_milestones }
RETURN users, games, edges, archived_milestones
