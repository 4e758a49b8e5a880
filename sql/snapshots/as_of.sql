-- The snapshot's moment, and each pair as it stood then.
-- Reads: snapshot, edges, milestones, games. Makes: snapshot_at(), plays.
CREATE MACRO snapshot_at() AS (SELECT "at" FROM snapshot);

CREATE VIEW plays AS
WITH reached AS (
  SELECT user_id, app_id, count(*) AS times, sum(points)::BIGINT AS total_points, max("timestamp") AS latest
  FROM milestones
  WHERE "timestamp" <= snapshot_at()
  GROUP BY ALL
), dated AS (
  SELECT user_id, app_id, "first",
         -- As expiry.sql has it. Notebooks run this file alone, also on snapshots without the lists.
         if(offered_at[-1] > "at",
            list_max(list_where(offered_until, [given <= "at" FOR given IN offered_at])),
            expires_at) AS expires_at,
         if(install_date <= snapshot_at(), install_date, NULL) AS install_date,
         if(completed_at <= snapshot_at(), completed_at, NULL) AS completed_at
  FROM (
    FROM edges
    UNION ALL BY NAME
    SELECT NULL::TIMESTAMPTZ[] AS offered_at, NULL::TIMESTAMPTZ[] AS offered_until WHERE false
  ), snapshot
  WHERE "first" <= snapshot_at()
)
SELECT user_id, app_id, app_name,
       CASE
         WHEN completed_at IS NOT NULL THEN 'completed'
         WHEN expires_at <= snapshot_at() THEN 'expired'
         ELSE 'active'
       END AS status,
       coalesce(times, 0) AS times, coalesce(total_points, 0) AS total_points,
       "first", greatest(latest, install_date) AS "last", install_date, expires_at, completed_at
FROM dated LEFT JOIN reached USING (user_id, app_id) LEFT JOIN games USING (app_id);
