// Phase 2: locks each edge, derives its aggregates and status, and clears its stale mark.
// Parameters: $edge_ids, element ids; $now.
// Result: none.
CYPHER 5
// A nanosecond is added because one instant sorts later in a named zone than at an offset.
UNWIND $edge_ids AS edge_id
MATCH ()-[r:PLAYS]->()
WHERE elementId(r) = edge_id
SET r._lock = true
REMOVE r._lock
WITH r, r.timestamps AS timestamps, r.expires_at AS expires_at, r.completed_at AS completed_at
WITH r, expires_at, completed_at, size(timestamps) - 1 AS gaps,
     reduce(low = timestamps[0], t IN timestamps | CASE WHEN t < low THEN t ELSE low END) AS earliest,
     reduce(high = timestamps[0], t IN timestamps | CASE WHEN t > high THEN t ELSE high END) AS latest,
     CASE
       WHEN completed_at IS NOT NULL THEN 'completed'
       WHEN expires_at < $now + duration({nanoseconds: 1}) THEN 'expired'
       ELSE 'active'
     END AS status
WITH r, expires_at, completed_at, gaps, latest, status,
     CASE WHEN gaps > 0
       THEN (latest.epochMillis - earliest.epochMillis) / 86400000.0 / gaps ELSE 0.0
     END AS interval_days,
     CASE WHEN latest < $now
       THEN ($now.epochMillis - latest.epochMillis) / 86400000.0 ELSE 0.0
     END AS idle_days
// Where arrays with room (under 50 entries) have lost their newest milestone, only `last` tells
// when that was.
SET r.last = CASE
      WHEN (latest IS NULL OR r.last > latest) AND r._gap IS NULL AND gaps < 49
        AND r.times > size([id IN r.transaction_ids WHERE id <> 'install']) THEN r.last
      ELSE latest
    END,
    r.avg_interval_days = interval_days,
    r.play_engagement = CASE WHEN gaps > 0 THEN 1 / (1 + idle_days / (interval_days + 1)) ELSE 0.0 END,
    r.status = status,
    r.is_active = status = 'active',
    r.invalid_at = CASE
      WHEN status = 'active' THEN null
      WHEN completed_at IS NULL OR expires_at < completed_at THEN expires_at
      ELSE completed_at
    END,
    r._stale_since = null
