-- Gives a group to each listed user who has none yet. It follows from the salt and the user's id, and
-- a larger percent only adds some. A user is listed for the game or product in their row or, failing
-- that, for what the audience was asked about.
-- Reads: entering. Changes: members.
-- Parameters: $name; $salt; $holdout, a percent; $at_ms; $games, a list of ids or null; $product.
INSERT INTO members
SELECT $name, user_id, ('0x' || sha256($salt || user_id)[:8])::BIGINT < $holdout / 100 * 4294967296,
       make_timestamptz($at_ms::BIGINT * 1000), coalesce(app_id, if(len(games) = 1, games[1], NULL)),
       coalesce(product_id, $product::TEXT), coalesce(games, if(app_id IS NULL, NULL, [app_id])), $holdout
FROM (
  SELECT user_id::TEXT AS user_id, app_id::TEXT AS app_id, product_id::TEXT AS product_id, $games::TEXT[] AS games
  FROM entering
)
ANTI JOIN members USING (user_id)
