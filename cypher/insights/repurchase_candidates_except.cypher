// Who is likely to buy what again: two purchases or more at different times, the last within the
// lookback, and in no excluded category. By the likelihood at $now, with the user's most
// engaging recent game.
// Parameters: $sample, to rank only that many of the latest repeat purchases, or null for all;
//   $excluded, categories' names in lower case, or their ids, or null for the words for alcohol
//   and tobacco, in the category or else in the product's name; $now; $lookback_days; $limit.
// Result: user_id, timezone, product_id, name, brand, category, times, avg_interval_days, last,
//   repurchase_likelihood, play_engagement, app_id, app_name, is_sample, timestamps.
CYPHER 5
WITH $now - duration({days: $lookback_days}) AS since
CALL (since) {
  // A seek from null reads nothing, where a WHERE would be applied after it.
  WITH CASE WHEN $sample IS NOT NULL THEN since END AS start
  MATCH ()-[r:PURCHASED]->()
  WHERE r.last >= start AND r.times >= 2
  WITH r.last AS last ORDER BY last DESC SKIP coalesce($sample, 0) LIMIT 1
  // Not max(): Neo4j 5.26 plans that, over no rows, in a way that also nulls the imports.
  RETURN head(collect(last)) AS cutoff
}
CALL (since, cutoff) {
  WITH coalesce(cutoff, since) AS start
  MATCH (u)-[r:PURCHASED]->(p)
  WHERE r.last >= start AND r.times >= 2
  WITH u, r, p, r.last AS last, r.avg_interval_days AS interval_days
  WHERE interval_days > 0 AND NOT CASE
    WHEN $excluded IS NOT NULL
    THEN toLower(trim(p.category)) IN $excluded OR coalesce(p._category_id, '') IN $excluded
    ELSE toLower(coalesce(CASE
      WHEN toLower(trim(coalesce(p.category, ''))) IN
        ['', '-', 'n/a', 'na', 'none', 'null', 'unknown', 'unknown_category', 'other', 'others',
         'uncategorized', 'uncategorised', 'unclassified', 'not categorized', 'misc', 'misc.',
         'miscellaneous']
      THEN p.name ELSE p.category END, '')) =~ ('(?s)(.*[^a-z])?('
      + 'alcohol|alcoholic|abv|booze|liquor|liqueur|spirit|cocktail|aperitif|adult.?beverage|'
      + 'malt.?beverage|beer|ale|lager|stout|porter|pilsner|ipa|cerveza|cider|mead|alcopop|'
      + 'hard.?seltzer|spiked|hard.?lemonade|hard.?tea|hard.?iced.?tea|hard.?soda|hard.?kombucha|'
      + 'hard.?root.?beer|bws|wine|vino|champagne|prosecco|cava|sherry|port|vermouth|sangria|'
      + 'sake|soju|cabernet|chardonnay|merlot|moscato|pinot|riesling|sauvignon|shiraz|'
      + 'zinfandel|malbec|whisky|whiskey|bourbon|scotch|vodka|gin|rum|tequila|mezcal|brandy|'
      + 'cognac|schnapps|absinthe|tobacco|cigarette|cig|ecig|cigar|cigarillo|nicotine|snuff|'
      + 'snus|smokeless|smoking|smokes|hookah|shisha|vape|vaping|e.?liquid|e.?juice|'
      + 'rolling.?paper|ecigarette|vapor|vapour|vaporizer|otp|tobacconist|winery|brewery|'
      + 'craft.?brew|margarita|fmb|red.?blend|rosé|off.?licence|hard.?beverage|seltzer.?hard|'
      + 'adult.?bev|bev.?alc|beerwine|budweiser|bud.?light|coors|miller.?lite|michelob|heineken|'
      + 'corona.?extra|modelo|stella.?artois|guinness|white.?claw|smirnoff|bacardi|jack.?daniel|'
      + 'marlboro|newport|pall.?mall|skoal|zyn|juul|vuse'
      + ')(e?s)?([^a-z].*)?')
  END
  WITH u, r, p,
       CASE WHEN last >= $now THEN 1.0
         ELSE 1 / (1 + ($now.epochMillis - last.epochMillis) / 86400000.0 / (interval_days + 1))
       END AS likelihood
  // Copies of a product are dropped further down, so some spare rows go along.
  ORDER BY likelihood DESC, u.user_id, p.product_id
  LIMIT 4 * $limit
  WITH {u: u, r: r, p: p, likelihood: likelihood} AS row, p.product_id AS id
  // An unmigrated id is base64 of a UUID's bytes or text. Twins come out as the same product_id.
  WITH row, id,
       CASE WHEN id =~ '[A-Za-z0-9+/_-]{21}([AQgw]|[A-Za-z0-9+/_-]{22,27})=*'
         THEN [c IN split(replace(replace(replace(id, '=', ''), '-', '+'), '_', '/'), '') |
           size(split('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/', c)[0])]
         ELSE []
       END AS digits
  WITH row, id, '0123456789abcdef' AS x,
       [i IN range(0, size(digits) * 3 / 4 - 1) |
         (digits[i * 4 / 3] * 64 + digits[i * 4 / 3 + 1]) / [16, 4, 1][i % 3] % 256] AS bytes
  WITH row, id,
       CASE WHEN bytes = [] THEN toLower(replace(id, '-', '')) ELSE reduce(s = '', b IN bytes | s + CASE
         WHEN size(bytes) = 16 THEN substring(x, b / 16, 1) + substring(x, b % 16, 1)
         WHEN b = 45 THEN ''
         WHEN 48 <= b <= 57 THEN substring(x, b - 48, 1)
         WHEN 65 <= b <= 70 OR 97 <= b <= 102 THEN substring(x, b % 32 + 9, 1)
         ELSE '?'
       END) END AS hex
  WITH row,
       CASE WHEN hex =~ '[0-9a-f]{32}'
         THEN left(hex, 8) + '-' + substring(hex, 8, 4) + '-' + substring(hex, 12, 4) + '-'
              + substring(hex, 16, 4) + '-' + right(hex, 12)
         ELSE id
       END AS product_id
  WITH row.u.user_id AS user_id, product_id, head(collect(row)) AS row
  RETURN user_id, product_id, row.u AS u, row.r AS r, row.p AS p, row.likelihood AS likelihood
  ORDER BY likelihood DESC, user_id, product_id
  LIMIT $limit
}
CALL (since, u) {
  MATCH (u)-[plays:PLAYS]->(g)
  WITH g, plays.timestamps AS t
  WHERE t[-1] >= since
  WITH g,
       CASE WHEN size(t) < 2 THEN 0.0 WHEN t[-1] >= $now THEN 1.0
         ELSE 1 / (1 + ($now.epochMillis - t[-1].epochMillis)
           / (toFloat(t[-1].epochMillis - t[0].epochMillis) / (size(t) - 1) + 86400000))
       END AS play_engagement
  ORDER BY play_engagement DESC, g.app_id
  RETURN head(collect(g)) AS g, max(play_engagement) AS play_engagement
}
RETURN user_id, u.timezone AS timezone, product_id, p.name AS name, p.brand AS brand,
       p.category AS category, r.times AS times, toFloat(r.avg_interval_days) AS avg_interval_days,
       r.last AS last, likelihood AS repurchase_likelihood, play_engagement, g.app_id AS app_id,
       g.app_name AS app_name, cutoff IS NOT NULL AS is_sample, r.timestamps AS timestamps
ORDER BY repurchase_likelihood DESC, user_id, product_id
