// One Game per id. Without it, concurrent writers each create their own.
// Parameters: none.
// Result: none.
CYPHER 5
CREATE CONSTRAINT playgraph_game_id IF NOT EXISTS
FOR (g:Game) REQUIRE g.app_id IS UNIQUE
