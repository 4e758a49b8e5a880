"""Neo4j: the connection, the statements in `cypher/`, and the schema."""
