// Makes a build the one that readers see, if it is whole and no later moment's is there.
// Parameters: $build; $at, its moment as ISO 8601 text of one length; $count, of its nodes.
// Result: is_whole, is_newest.
CYPHER 5
MERGE (current:PlayGraphMeta {name: 'affinity'})
SET current._lock = true
REMOVE current._lock
WITH current, NOT coalesce(properties(current).at > $at, false) AS is_newest,
     COUNT { MATCH (a:Affinity) WHERE a.key STARTS WITH $build + '/' } = $count AS is_whole
FOREACH (_ IN CASE WHEN is_whole AND is_newest THEN [1] END |
  SET current.build = $build, current.at = $at, current.has_brands = true)
RETURN is_whole, is_newest
