// How many edges a sweep has before it.
// Parameters: $now.
// Result: lapsed, stale.
CYPHER 5
CALL () {
  MATCH ()-[r:PLAYS]->()
  USING INDEX SEEK r:PLAYS(status, expires_at)
  WHERE r.status = 'active' AND r.expires_at <= $now
  RETURN count(r) AS lapsed
}
CALL () {
  MATCH ()-[r:PLAYS]->()
  USING INDEX r:PLAYS(_stale_since)
  WHERE r._stale_since IS NOT NULL
  RETURN count(r) AS stale
}
RETURN lapsed, stale
