// Finds a milestone that has left the arrays, and all those of one user and game.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_archived_milestone IF NOT EXISTS
FOR (a:ArchivedMilestone) REQUIRE (a.user_id, a.app_id, a.transaction_id) IS UNIQUE
