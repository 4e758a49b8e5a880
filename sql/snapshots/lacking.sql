-- What an old snapshot holds and the new one lacks, leaving out erased users. `item` is the game
-- or product, '' for visits, and NULL for what no reset or repair removes.
-- Reads: the new tables, a gone_ table for each, and the old snapshot's twins.
-- Parameters: $purchases_are_ours. Another service may trim its receipts, so only its pairs count.
WITH old_pairs AS (
  SELECT gone_purchased.*, uuid FROM gone_purchased LEFT JOIN twins USING (product_id)
), new_pairs AS (
  SELECT user_id, product_id, unlisted FROM purchased SEMI JOIN old_pairs USING (user_id)
), old_purchases AS (
  SELECT user_id, product_id, receipt_id
  FROM gone_purchases ANTI JOIN purchases USING (user_id, product_id, receipt_id)
  WHERE $purchases_are_ours
), lacking AS (
  SELECT user_id, app_id AS item, true AS is_play, 'Play events' AS what
  FROM gone_milestones AS was LEFT JOIN milestones AS now USING (user_id, app_id, transaction_id)
  WHERE coalesce(now."timestamp" > was."timestamp", true)
  UNION
  SELECT user_id, app_id, true, 'Play events'
  FROM gone_edges AS was LEFT JOIN edges AS now USING (user_id, app_id)
  WHERE now.times IS NULL
     OR coalesce(now.install_date > was.install_date, was.install_date IS NOT NULL)
     OR coalesce(now.expires_at < was.expires_at, was.expires_at IS NOT NULL)
     OR list_bool_or([
          epoch_ms(offer[1]) > 0
          AND coalesce(expiry_at(offer[1], now.offered_at, now.offered_until, now.expires_at) < offer[2], true)
          FOR offer IN list_zip(was.offered_at, was.offered_until)
        ])
  UNION
  SELECT user_id, app_id, true, 'Play events'
  FROM gone_annotations AS was LEFT JOIN annotations AS now USING (user_id, app_id, transaction_id)
  WHERE (was.reversed_at IS NOT NULL AND now.reversed_at IS NULL)
     -- Each is [time, points, reason, whether format 2 stored it]. Loading one of those again lowers it.
     OR now.reversed_points < list_max([
          TRY_CAST(taken ->> 1 AS BIGINT) FOR taken IN TRY_CAST(was.reversals AS JSON[]) IF (taken ->> 3) = 'false'
        ])
     OR (was.completed_at IS NOT NULL AND now.completed_at IS NULL)
  UNION
  SELECT user_id, NULL, true, 'corrections'
  FROM gone_annotations AS was LEFT JOIN annotations AS now USING (user_id, app_id, transaction_id)
  WHERE epoch_ms(was.made_at) > coalesce(epoch_ms(now.made_at), 0)
  UNION
  SELECT was.user_id, was.product_id, false, 'purchases'
  FROM old_pairs AS was
  LEFT JOIN new_pairs AS same ON same.user_id = was.user_id AND same.product_id = was.product_id
  LEFT JOIN new_pairs AS twin ON twin.user_id = was.user_id AND twin.product_id = was.uuid
  WHERE coalesce(same.unlisted, twin.unlisted, -1) < if($purchases_are_ours, was.unlisted, 0)
  UNION
  SELECT user_id, product_id, false, 'purchases'
  FROM old_purchases
  LEFT JOIN twins USING (product_id)
  ANTI JOIN (SELECT user_id, product_id AS uuid, receipt_id FROM purchases)
    USING (user_id, uuid, receipt_id)
  UNION
  SELECT user_id, '', false, 'purchases'
  FROM gone_visits ANTI JOIN visits USING (user_id, receipt_id)
  WHERE "timestamp" IS NOT NULL
)
SELECT * FROM lacking WHERE sha256(user_id) NOT IN (SELECT sha256 FROM erasures) ORDER BY ALL
