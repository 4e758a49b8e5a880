// Who is likely to buy what again: two purchases or more at different times, the last within the
// lookback, and in no excluded category. With the user's most engaging recent game.
// The most bought come first, then the last bought, then by the ids. repurchase_likelihood is no
// basis for an order: it is highest just after a purchase.
// It fails if $now is not the present and such a product has been bought again since, or a listed
// user has played one of their games since.
// Parameters: $excluded, categories' names in lower case, or their ids, or null for the words for
//   alcohol and tobacco, in the category or else in the product's name; $now; $lookback_days; $limit.
// Result: user_id, timezone, product_id, name, brand, category, times, avg_interval_days, last,
//   repurchase_likelihood, play_engagement, app_id, app_name, timestamps.
CYPHER 5
// What is dated `later` or after does not count. For the present it is null, and everything counts.
// A nanosecond is added because one instant sorts later in a named zone than at an offset.
WITH $now - duration({days: $lookback_days}) AS since,
     CASE WHEN abs(timestamp() - $now.epochMillis) >= 60000
       THEN $now + duration({nanoseconds: 1})
     END AS later
MATCH (u:User)
WHERE u.user_id IS NOT NULL
WITH since, later, u.user_id AS user_id, collect(u) AS copies
CALL (since, later, copies) {
  UNWIND copies AS u
  MATCH (u)-[r:PURCHASED]->(p)
  WHERE r.times >= 2
  WITH u, r, p, r.last AS last, r.avg_interval_days AS interval_days
  WHERE NOT CASE
    WHEN NOT coalesce(last >= since AND interval_days > 0, false) THEN true
    // Bought at most once by then.
    WHEN last >= later AND r.times - size([t IN r.timestamps WHERE t >= later]) < 2 THEN true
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
  WITH u, r, p, last, [r.times, last.epochMillis] AS rank
  RETURN collect({u: u, r: r, p: p, rank: rank}) AS rows, max(rank) AS best, max(last) AS bought
}
// Cypher cannot raise an error, so the refusal is a text that fails to be read as a time.
WITH since, later, user_id, rows, best
WHERE datetime(CASE WHEN bought >= later
  THEN 'Later events bear on this answer. Use playgraph records build --at.'
END) IS NULL AND rows <> []
// However many copies of a product there are, each user gives a row, so the best rows are those of
// the best users.
WITH since, later, rows ORDER BY best DESC, user_id LIMIT $limit
UNWIND rows AS row
WITH since, later, row, row.p.product_id AS id
// An unmigrated id is base64 of a UUID's bytes or text. Twins come out as the same product_id.
WITH since, later, row, id,
     CASE WHEN id =~ '[A-Za-z0-9+/_-]{21}([AQgw]|[A-Za-z0-9+/_-]{22,27})=*'
       THEN [c IN split(replace(replace(replace(id, '=', ''), '-', '+'), '_', '/'), '') |
         size(split('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/', c)[0])]
       ELSE []
     END AS digits
WITH since, later, row, id, '0123456789abcdef' AS x,
     [i IN range(0, size(digits) * 3 / 4 - 1) |
       (digits[i * 4 / 3] * 64 + digits[i * 4 / 3 + 1]) / [16, 4, 1][i % 3] % 256] AS bytes
WITH since, later, row, id,
     CASE WHEN bytes = [] THEN toLower(replace(id, '-', '')) ELSE reduce(s = '', b IN bytes | s + CASE
       WHEN size(bytes) = 16 THEN substring(x, b / 16, 1) + substring(x, b % 16, 1)
       WHEN b = 45 THEN ''
       WHEN 48 <= b <= 57 THEN substring(x, b - 48, 1)
       WHEN 65 <= b <= 70 OR 97 <= b <= 102 THEN substring(x, b % 32 + 9, 1)
       ELSE '?'
     END) END AS hex
WITH since, later, row,
     CASE WHEN hex =~ '[0-9a-f]{32}'
       THEN left(hex, 8) + '-' + substring(hex, 8, 4) + '-' + substring(hex, 12, 4) + '-'
            + substring(hex, 16, 4) + '-' + right(hex, 12)
       ELSE id
     END AS product_id
ORDER BY row.rank DESC, row.p.product_id
WITH since, later, row.u.user_id AS user_id, product_id, head(collect(row)) AS row
WITH since, later, user_id, product_id, row.u AS u, row.r AS r, row.p AS p, row.rank AS rank
ORDER BY rank DESC, user_id, product_id
LIMIT $limit
CALL (since, later, u) {
  MATCH (u)-[plays:PLAYS]->(g)
  WITH g, plays.timestamps AS t, plays.first AS first
  WHERE t[-1] >= since AND coalesce(first < later, true)
  WITH g, t[-1] AS last,
       CASE WHEN size(t) < 2 THEN 0.0 WHEN t[-1] >= $now THEN 1.0
         ELSE 1 / (1 + ($now.epochMillis - t[-1].epochMillis)
           / (toFloat(t[-1].epochMillis - t[0].epochMillis) / (size(t) - 1) + 86400000))
       END AS play_engagement
  ORDER BY play_engagement DESC, g.app_id
  RETURN head(collect(g)) AS g, max(play_engagement) AS play_engagement, max(last) AS played
}
WITH * WHERE datetime(CASE WHEN played >= later
  THEN 'Later events bear on this answer. Use playgraph records build --at.'
END) IS NULL
RETURN user_id, u.timezone AS timezone, product_id, p.name AS name, p.brand AS brand,
       p.category AS category, r.times AS times, toFloat(r.avg_interval_days) AS avg_interval_days,
       r.last AS last,
       CASE WHEN r.last >= $now THEN 1.0
         ELSE 1 / (1 + ($now.epochMillis - r.last.epochMillis) / 86400000.0 / (r.avg_interval_days + 1))
       END AS repurchase_likelihood,
       play_engagement, g.app_id AS app_id, g.app_name AS app_name, r.timestamps AS timestamps
ORDER BY rank DESC, user_id, product_id
