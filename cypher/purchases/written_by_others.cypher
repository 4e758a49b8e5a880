// Tells whether another service has written purchases. We keep a copy of `times` in `_times`.
// Parameters: none.
// Result: is_shared.
CYPHER 5
RETURN EXISTS { (:PlayGraphMeta {name: 'purchases', _had_other_writer: true}) }
    OR EXISTS { ()-[r:PURCHASED]->() WHERE NOT coalesce(r._times = r.times, false) } AS is_shared
