// The games whose players buy an item more than comparable shoppers, from the latest daily build.
// The highest lift comes first. If insights/affinity_build has no row, there has been no build.
// Parameters: $kind, 'brand', 'product', 'category' or 'retailer'; $items, ids or, if none of them
//   has a finding, names in any letter case; $limit.
// Result: app_id, app_name, and the other columns of insights/affinity but for games.
CYPHER 5
MATCH (current:PlayGraphMeta {name: 'affinity'})
WITH properties(current) AS current, [item IN $items | toLower(normalize(item))] AS names
WITH current, names, current.build + '/' + $kind + '/' AS prefix
// A build from before brands were tested has no `_by_id` and `_by_name`, so it is read whole.
WITH current, names, prefix, CASE WHEN current.has_brands IS NULL THEN COLLECT {
  MATCH (a:Affinity)
  WHERE a.key STARTS WITH current.build + '/' AND a.rank > 0 AND a.kind = $kind
    AND (a[$kind + '_id'] IN $items OR toLower(normalize(a.name)) IN names)
  RETURN a
} END AS unindexed
WITH current, names, prefix, unindexed, CASE WHEN unindexed IS NULL THEN COLLECT {
  MATCH (a:Affinity) WHERE a._by_id IN [item IN $items | prefix + left(item, 1024)] RETURN a
} ELSE [a IN unindexed WHERE a[$kind + '_id'] IN $items] END AS by_id
UNWIND CASE WHEN by_id <> [] THEN by_id WHEN unindexed IS NOT NULL THEN unindexed ELSE COLLECT {
  MATCH (a:Affinity) WHERE a._by_name IN [name IN names | prefix + left(name, 1024)] RETURN a
} END AS a
WITH current, a ORDER BY a.lift DESC, a.app_id, a.rank LIMIT $limit
RETURN a.app_id AS app_id, a.app_name AS app_name, a.kind AS kind, a.name AS name, a.lift AS lift,
       a.lift_at_least AS lift_at_least, a.lift_at_most AS lift_at_most, a.q_value AS q_value,
       a.player_buyers AS player_buyers, a.players AS players,
       a.expected_player_buyers AS expected_player_buyers, a.other_buyers AS other_buyers,
       a.other_shoppers AS other_shoppers, a.product_id AS product_id, a.category_id AS category_id,
       a.retailer_id AS retailer_id, a.brand_id AS brand_id, current.at AS at
