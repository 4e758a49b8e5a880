-- Each award up to the snapshot's moment, and each later change to its points, at its own time.
-- Reads: milestones, annotations, games, reversals_by_hand, snapshot_at(). Makes: ledger.
CREATE VIEW ledger AS
WITH awards AS NOT MATERIALIZED (
  SELECT user_id, app_id, transaction_id, "timestamp" AS awarded_at, coalesce(a.points, m.points) AS worth
  FROM milestones m LEFT JOIN annotations a USING (user_id, app_id, transaction_id)
  WHERE "timestamp" <= snapshot_at()
), by_event AS (
  -- Each is [epoch ms, points, reason]. Format 2 lists none, and its one reversal takes all.
  SELECT user_id, app_id, transaction_id,
         unnest(coalesce(try_cast(reversals AS JSON)::VARCHAR[][],
                         [[epoch_ms(reversed_at)::VARCHAR, NULL, reason]])) AS listed
  FROM annotations
  WHERE reversed_at IS NOT NULL
), by_hand AS (
  -- An annotation has only the last correction. Those before it are in the journal, which may also
  -- have later ones than this snapshot knows.
  SELECT user_id, app_id, transaction_id, made_at, by_hand_at IS NULL AS is_undo, hand_reason AS reason
  FROM annotations
  WHERE made_at IS NOT NULL
  UNION ALL
  SELECT user_id, app_id, transaction_id, earlier.made_at, is_undo, earlier.reason
  FROM reversals_by_hand earlier JOIN annotations a USING (user_id, app_id, transaction_id)
  WHERE earlier.made_at < a.made_at
), steps AS (
  SELECT user_id, app_id, transaction_id, to_timestamp(0) + to_milliseconds(listed[1]::BIGINT) AS made_at,
         'event' AS reversed_by, listed[2]::BIGINT AS named, NULL::BOOLEAN AS is_undo, nullif(listed[3], '') AS reason
  FROM by_event
  UNION ALL
  SELECT user_id, app_id, transaction_id, made_at, 'hand', 0, is_undo, reason FROM by_hand
), standing AS (
  -- A person takes all. Otherwise the largest reversal so far stands.
  SELECT *, row_number() OVER so_far AS step,
         if(last_value(is_undo IGNORE NULLS) OVER so_far = false, worth, max(least(named, worth)) OVER so_far) AS taken
  FROM steps JOIN awards USING (user_id, app_id, transaction_id)
  WINDOW so_far AS (
    PARTITION BY user_id, app_id, transaction_id
    ORDER BY made_at, reversed_by, is_undo DESC, named, reason
    ROWS UNBOUNDED PRECEDING
  )
), changes AS (
  SELECT *, lag(taken, 1, 0) OVER (PARTITION BY user_id, app_id, transaction_id ORDER BY step) - taken AS points
  FROM standing
)
SELECT user_id, app_id, app_name, transaction_id, kind, "timestamp", points, reversed_by, reason
FROM (
  SELECT user_id, app_id, transaction_id, 'award' AS kind, awarded_at AS "timestamp", worth AS points,
         NULL::VARCHAR AS reversed_by, NULL::VARCHAR AS reason
  FROM awards
  UNION ALL
  -- Nothing is taken back before it was given.
  SELECT user_id, app_id, transaction_id, if(points < 0, 'reversal', 'undo'), greatest(made_at, awarded_at),
         points, reversed_by, reason
  FROM changes
  WHERE points <> 0
) LEFT JOIN games USING (app_id);
