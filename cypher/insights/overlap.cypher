// GetPlayAndPurchaseOverlap: the users who, within the lookback, played a game and visited a
// retailer. One row each, in the order of their ids, so that the read can stop at the limit.
// It fails if $now is not the present and one of them has played the game or visited the retailer since.
// Parameters: $app_ids, from play/reads/find_games; $retailer_ids, from find_retailers;
//   $after, '' or the last user_id of the previous page; $now; $lookback_days; $limit.
// Result: user_id; app_id, app_name, play_engagement and last, of the platform played last;
//   total_points and times, over all platforms; retailer_id, of the last visit; frequency;
//   last_visit.
CYPHER 5
// What is dated `later` or after does not count. For the present it is null, and everything counts.
// A nanosecond is added because one instant sorts later in a named zone than at an offset.
WITH $now - duration({days: $lookback_days}) AS since,
     CASE WHEN abs(timestamp() - $now.epochMillis) >= 60000
       THEN $now + duration({nanoseconds: 1})
     END AS later
CALL () {
  MATCH (g:Game) WHERE g.app_id IN $app_ids
  RETURN collect(g) AS games, sum(COUNT { (g)<-[:PLAYS]-() }) AS players
}
CALL () {
  MATCH (t:Retailer) WHERE t.retailer_id IN $retailer_ids
  RETURN collect(t) AS retailers, sum(COUNT { (t)<-[:SHOPS_AT]-() }) AS shoppers
}
CALL () { MATCH (u:User) RETURN toFloat(count(u)) AS users }
// Three routes give the same users in the same order. Where both sides are large, a walk along
// the user index fills the limit sooner than either side can be listed.
WITH since, later, games, retailers,
     CASE
       WHEN 8.0 * $limit * users * users < toFloat(players) * shoppers
         * CASE WHEN players < shoppers THEN players ELSE shoppers END THEN 'index'
       WHEN players < shoppers THEN 'players'
       ELSE 'shoppers'
     END AS route
CALL (since, route, games, retailers) {
  MATCH (u:User) WHERE u.user_id > CASE route WHEN 'index' THEN $after END
  RETURN u, u.user_id AS user_id ORDER BY user_id
  UNION ALL
  UNWIND CASE route WHEN 'players' THEN games ELSE [] END AS g
  MATCH (g)<-[:PLAYS]-(u) WHERE u.user_id > $after
  RETURN u, u.user_id AS user_id ORDER BY user_id
  UNION ALL
  UNWIND CASE route WHEN 'shoppers' THEN retailers ELSE [] END AS t
  MATCH (t)<-[:SHOPS_AT]-(u) WHERE u.user_id > $after
  RETURN u, u.user_id AS user_id ORDER BY user_id
}
WITH since, later, games, retailers, u, user_id
WHERE EXISTS { (u)-[s:SHOPS_AT]->(t) WHERE t IN retailers AND s.last_visit >= since }
  AND EXISTS {
    (u)-[r:PLAYS]->(g)
    WHERE g IN games AND r.timestamps[-1] >= since AND coalesce(r.first < later, true)
  }
WITH DISTINCT user_id, later, games, retailers
LIMIT $limit
CALL (user_id, later, games) {
  MATCH (u:User {user_id: user_id})-[r:PLAYS]->(g)
  USING INDEX SEEK u:User(user_id)
  WITH r, g, r.timestamps AS t WHERE g IN games AND coalesce(r.first < later, true)
  WITH r, g, t ORDER BY t[-1] DESC, g.app_id
  WITH head(collect(g)) AS g, head(collect(t)) AS t, sum(r.total_points) AS total_points,
       sum(r.times) AS times
  RETURN g, total_points, times, t[-1] AS last,
         CASE WHEN size(t) < 2 THEN 0.0 WHEN t[-1] >= $now THEN 1.0
           ELSE 1 / (1 + ($now.epochMillis - t[-1].epochMillis)
             / (toFloat(t[-1].epochMillis - t[0].epochMillis) / (size(t) - 1) + 86400000))
         END AS play_engagement
}
CALL (user_id, retailers) {
  MATCH (u:User {user_id: user_id})-[s:SHOPS_AT]->(t)
  USING INDEX SEEK u:User(user_id)
  WITH s, t WHERE t IN retailers
  // A writer without constraints counts each visit on every copy of a duplicated retailer.
  WITH t.retailer_id AS id, max(s.frequency) AS visits, max(s.last_visit) AS latest
  ORDER BY latest DESC, id
  RETURN head(collect(id)) AS retailer_id, sum(visits) AS frequency, max(latest) AS last_visit
}
// Later events only add users, so a page on which nobody has any is the page of $now.
// Cypher cannot raise an error, so the refusal is a text that fails to be read as a time.
WITH * WHERE datetime(CASE WHEN last >= later OR last_visit >= later
  THEN 'Later events bear on this answer. Use playgraph records build --at.'
END) IS NULL
RETURN user_id, g.app_id AS app_id, g.app_name AS app_name, play_engagement, last, total_points,
       times, retailer_id, frequency, last_visit
ORDER BY user_id
