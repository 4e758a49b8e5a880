"""PlayGraph keeps a Neo4j consumer graph that is a function of the set of its events."""
