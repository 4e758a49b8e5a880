-- The annotations, and one for each completion of format 1, which has none. Such a completion
-- belongs to the milestones of that very moment, or else a person made it before any correction.
-- Reads: annotations, edges, milestones.
WITH unexplained AS (
  SELECT user_id, app_id, completed_at AS "timestamp"
  FROM edges
  ANTI JOIN (
    SELECT user_id, app_id, if(transaction_id = '', by_hand_at, completed_at) AS completed_at
    FROM annotations
  ) USING (user_id, app_id, completed_at)
  WHERE completed_at IS NOT NULL
), of_milestones AS (
  SELECT user_id, app_id, transaction_id, "timestamp"
  FROM milestones SEMI JOIN unexplained USING (user_id, app_id, "timestamp")
)
SELECT user_id, app_id, transaction_id, epoch_ms(completed_at), epoch_ms(reversed_at), reason::TEXT,
       epoch_ms(made_at), epoch_ms(by_hand_at), hand_reason::TEXT, points, reversed_points, reversals
FROM annotations
UNION ALL
SELECT user_id, app_id, transaction_id, epoch_ms("timestamp"), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
FROM of_milestones
UNION ALL
SELECT user_id, app_id, '', NULL, NULL, NULL, 0, epoch_ms("timestamp"), NULL, NULL, NULL, NULL
FROM unexplained ANTI JOIN of_milestones USING (user_id, app_id)
ORDER BY ALL
