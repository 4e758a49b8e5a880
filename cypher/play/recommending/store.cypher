// Replaces the counts that `recommend` ranks by, unless those of a later moment, now past, are there.
// Parameters: $at_ms, the build's moment; $live, the live games as JSON; $live_ids; $games, each
//   [app_id, its neighbours as JSON].
// Result: none.
CYPHER 5
MERGE (build:PlayGraphMeta {name: 'recommendations'})
SET build._lock = true
REMOVE build._lock
WITH build WHERE NOT coalesce($at_ms < properties(build).at_ms <= timestamp(), false)
SET build.at_ms = $at_ms, build.live = $live, build.live_ids = $live_ids
WITH build
CALL () {
  UNWIND $games AS game
  MERGE (kept:PlayGraphMeta {name: 'recommendations/game/' + game[0]})
  SET kept.related = game[1]
}
WITH [game IN $games | 'recommendations/game/' + game[0]] AS names
MATCH (old:PlayGraphMeta)
WHERE old.name STARTS WITH 'recommendations/game/' AND NOT old.name IN names
DELETE old
