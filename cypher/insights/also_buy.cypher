// The products and categories that a game's players buy more than other shoppers do, by lift:
// the share of players who bought it over the share of the others who did. Only play and
// purchases within the lookback count. Where no other shopper bought it, half of one is assumed.
// Parameters: $app_ids, from play/reads/find_games; $kinds, of 'product' and 'category';
//   $min_support, the fewest players who bought it, or null for 1.5% of them and at least 5;
//   $sample, to compare only that many shoppers of each group, those with the lowest ids, or
//   null for all; $now; $lookback_days; $limit.
// Result: kind, product_id, name, brand, category, lift, lift_at_least (the low end of its 95%
//   interval), support (players who bought it), players, other_support, other_shoppers, is_sample.
CYPHER 5
WITH $now - duration({days: $lookback_days}) AS since
CALL () {
  MATCH (g:Game) WHERE g.app_id IN $app_ids
  RETURN collect(g) AS games, toFloat(sum(COUNT { (g)<-[:PLAYS]-() })) AS degree
}
CALL () { MATCH (u:User) RETURN count(u) AS users }
// Both routes give the same players. A popular game's are met sooner along the user index.
WITH since, games, coalesce(degree * degree > 8.0 * $sample * users, false) AS is_popular
// coalesce() around r.last keeps the planner off its index, which it could walk once per shopper.
CALL (since, games, is_popular) {
  CALL (games, is_popular) {
    MATCH (u:User) WHERE u.user_id >= CASE WHEN is_popular THEN '' END
    RETURN u ORDER BY u.user_id
    UNION ALL
    UNWIND CASE WHEN is_popular THEN [] ELSE games END AS g
    MATCH (g)<-[:PLAYS]-(u)
    RETURN DISTINCT u ORDER BY u.user_id
  }
  WITH u
  WHERE EXISTS { (u)-[r:PLAYS]->(g) WHERE g IN games AND r.timestamps[-1] >= since }
    AND EXISTS { (u)-[r:PURCHASED]->() WHERE coalesce(r.last >= since, false) }
  WITH u LIMIT coalesce($sample + 1, 1000000000)
  RETURN collect(u) AS fans
}
CALL (since, games, fans) {
  MATCH (u:User) WHERE u.user_id >= CASE WHEN fans <> [] THEN '' END
  WITH u ORDER BY u.user_id
  WITH u
  WHERE EXISTS { (u)-[r:PURCHASED]->() WHERE coalesce(r.last >= since, false) }
    AND NOT EXISTS { (u)-[r:PLAYS]->(g) WHERE g IN games AND r.timestamps[-1] >= since }
  WITH u LIMIT coalesce($sample + 1, 1000000000)
  RETURN collect(u) AS rest
}
WITH since, coalesce(size(fans) > $sample OR size(rest) > $sample, false) AS is_sample,
     coalesce(fans[..$sample], fans) AS fans, coalesce(rest[..$sample], rest) AS rest
WHERE rest <> []
WITH since, is_sample, fans, rest, size(fans) AS players, size(rest) AS other_shoppers
CALL (since, fans, rest, players, other_shoppers) {
  // Shoppers are numbered, the players first.
  UNWIND range(0, players + other_shoppers - 1) AS shopper
  WITH shopper, CASE WHEN shopper < players THEN fans[shopper] ELSE rest[shopper - players] END AS u
  MATCH (u)-[r:PURCHASED]->(p)
  WHERE coalesce(r.last >= since, false)
  WITH p, collect(shopper) AS buyers
  // IN_CATEGORY may be missing and category ids un-normalised, so the product's own word counts,
  // without its case and punctuation.
  WITH p.category AS category, collect([p, buyers]) AS products
  WITH products, trim(reduce(s = ' ', c IN split(toLower(normalize(category)), '') | s + CASE
         WHEN c =~ '[\\p{L}\\p{M}\\p{N}]' THEN c WHEN s ENDS WITH ' ' THEN '' ELSE ' '
       END)) AS words, category
  WITH products, CASE words WHEN '' THEN category WHEN 'uncategorized' THEN null ELSE words END AS aisle
  UNWIND products AS product
  WITH aisle, product, product[0].product_id AS id
  // An unmigrated id is base64 of a UUID's bytes or text. Twins come out as the same product_id.
  WITH aisle, product, id,
       CASE WHEN id =~ '[A-Za-z0-9+/_-]{21}([AQgw]|[A-Za-z0-9+/_-]{22,27})=*'
         THEN [c IN split(replace(replace(replace(id, '=', ''), '-', '+'), '_', '/'), '') |
           size(split('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/', c)[0])]
         ELSE []
       END AS digits
  WITH aisle, product, id, '0123456789abcdef' AS x,
       [i IN range(0, size(digits) * 3 / 4 - 1) |
         (digits[i * 4 / 3] * 64 + digits[i * 4 / 3 + 1]) / [16, 4, 1][i % 3] % 256] AS bytes
  WITH aisle, product, id,
       CASE WHEN bytes = [] THEN toLower(replace(id, '-', '')) ELSE reduce(s = '', b IN bytes | s + CASE
         WHEN size(bytes) = 16 THEN substring(x, b / 16, 1) + substring(x, b % 16, 1)
         WHEN b = 45 THEN ''
         WHEN 48 <= b <= 57 THEN substring(x, b - 48, 1)
         WHEN 65 <= b <= 70 OR 97 <= b <= 102 THEN substring(x, b % 32 + 9, 1)
         ELSE '?'
       END) END AS hex
  WITH aisle, product,
       CASE WHEN hex =~ '[0-9a-f]{32}'
         THEN left(hex, 8) + '-' + substring(hex, 8, 4) + '-' + substring(hex, 12, 4) + '-'
              + substring(hex, 16, 4) + '-' + right(hex, 12)
         ELSE id
       END AS product_id
  UNWIND $kinds AS kind
  WITH kind, CASE kind WHEN 'product' THEN product_id ELSE aisle END AS key, collect(product) AS group
  WHERE key IS NOT NULL
  WITH kind, key, group,
       coalesce($min_support, CASE WHEN players > 333 THEN players * 0.015 ELSE 5 END) AS min_support
  WHERE reduce(n = 0, product IN group | n + size(product[1])) >= min_support
  CALL (group, players) {
    UNWIND group AS product
    UNWIND product[1] AS shopper
    WITH DISTINCT shopper
    RETURN count(CASE WHEN shopper < players THEN 1 END) AS support, count(*) AS buyers
  }
  WITH kind, key, group, min_support, support, buyers - support AS other_support
  WITH kind, key, group, min_support, support, other_support,
       toFloat(support) * other_shoppers
         / (players * CASE other_support WHEN 0 THEN 0.5 ELSE other_support END) AS lift
  WHERE support >= min_support AND lift > 1
  RETURN kind, key, group, lift, support, other_support
  ORDER BY lift DESC, support DESC, kind DESC, key
  LIMIT $limit
}
CALL (kind, key, group) {
  UNWIND group AS product
  WITH product[0] AS p
  WITH p ORDER BY p.category = 'UNCATEGORIZED', p.category, p.name STARTS WITH 'Product ', p.name
  LIMIT 1
  RETURN p.category AS category,
         CASE kind WHEN 'product' THEN p {.name, .brand, product_id: key} ELSE {name: p.category} END AS it
}
RETURN kind, it.product_id AS product_id, it.name AS name, it.brand AS brand, category, lift,
       lift / exp(1.96 * sqrt(
         (1.0 / support - 1.0 / players)
         + (CASE other_support WHEN 0 THEN 2.0 ELSE 1.0 / other_support END - 1.0 / other_shoppers)
       )) AS lift_at_least,
       support, players, other_support, other_shoppers, is_sample
ORDER BY lift DESC, support DESC, kind DESC, key
