"""The daily records: a snapshot of the Play graph, and the files that are computed from it.

`export` alone reads the graph. `steps/` and `report/` compute, knowing neither Neo4j nor where
their files go. `build` stages what they make, and `publishing` puts it in place.
"""
