// What a game's players buy more than comparable shoppers, from the latest daily build. The highest
// lift comes first. If there is no row, insights/affinity_games tells why.
// Parameters: $game, an id or a name, as in find_games; $kinds, some of 'brand', 'product',
//   'category' and 'retailer'; $limit.
// Result: kind; name; lift, with its 95% interval from lift_at_least to lift_at_most; q_value;
//   player_buyers of players, where expected_player_buyers is what chance would give; other_buyers
//   of other_shoppers; one of product_id, category_id, retailer_id and brand_id; app_id; at, the
//   build's moment, as ISO 8601 text, which a driver decodes much faster than a time in every row;
//   games, how many games $game stands for.
CYPHER 5
WITH COLLECT { MATCH (g:Game {app_id: $game}) RETURN DISTINCT g.app_id } AS by_id
WITH CASE WHEN by_id <> [] THEN by_id ELSE COLLECT {
  MATCH (g:Game)
  WHERE toLower(normalize(g.app_name)) = toLower(normalize($game))
  RETURN DISTINCT g.app_id
} END AS app_ids
MATCH (current:PlayGraphMeta {name: 'affinity'})
WITH app_ids, size(app_ids) AS games, properties(current) AS current
UNWIND app_ids AS app_id
CALL (current, app_id) {
  WITH current.build + '/' + app_id AS key
  MATCH (a:Affinity {key: key})
  WHERE a.rank > 0 AND a.kind IN $kinds
  RETURN a ORDER BY a.key, a.rank LIMIT $limit
}
RETURN a.kind AS kind, a.name AS name, a.lift AS lift, a.lift_at_least AS lift_at_least,
       a.lift_at_most AS lift_at_most, a.q_value AS q_value, a.player_buyers AS player_buyers,
       a.players AS players, a.expected_player_buyers AS expected_player_buyers,
       a.other_buyers AS other_buyers, a.other_shoppers AS other_shoppers,
       a.product_id AS product_id, a.category_id AS category_id, a.retailer_id AS retailer_id,
       app_id, current.at AS at, games, a.brand_id AS brand_id
ORDER BY lift DESC, app_id, a.rank
LIMIT $limit
