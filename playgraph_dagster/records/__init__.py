"""The daily records: the files that are computed from a snapshot.

`players`, `analytics`, `affinity` and `report/` compute, with the statements in `sql/records/`.
They know neither Neo4j nor where their files go. `build` stages what they make, and `publishing`
puts it in place.
"""
