-- A snapshot as it stood at one moment. Times are epoch milliseconds. Players, games and pairs are
-- numbered from 0 in the order of their ids, because numbers are quicker to group by.
-- Reads: edges, milestones, games, moment. Makes: played_games, reached, pairs.
CREATE OR REPLACE MACRO iso(ms) AS strftime(epoch_ms(ms::BIGINT), '%Y-%m-%dT%H:%M:%S.%gZ');
CREATE OR REPLACE MACRO at_ms() AS (SELECT at_ms FROM moment);
CREATE OR REPLACE MACRO day_ms() AS 86400000::BIGINT;

CREATE OR REPLACE TABLE played_games AS
SELECT (row_number() OVER (ORDER BY app_id) - 1)::INTEGER AS game,
       app_id, app_name, platform, app_category
-- A reset may have removed a game after its edges were read.
FROM (SELECT DISTINCT app_id FROM edges WHERE epoch_ms("first") <= at_ms()) LEFT JOIN games USING (app_id);

CREATE OR REPLACE TABLE started AS
SELECT row_number() OVER (ORDER BY user_id, game) - 1 AS pair,
       dense_rank() OVER (ORDER BY user_id) - 1 AS player,
       user_id, game,
       epoch_ms("first") AS first_ms,
       CASE WHEN epoch_ms(install_date) <= at_ms() THEN epoch_ms(install_date) END AS install_ms,
       CASE WHEN epoch_ms(completed_at) <= at_ms() THEN epoch_ms(completed_at) END AS completed_ms,
       epoch_ms(expiry_at(make_timestamptz(at_ms * 1000), offered_at, offered_until, expires_at)) AS expires_ms
FROM edges JOIN played_games USING (app_id), moment
WHERE epoch_ms("first") <= at_ms();

CREATE OR REPLACE VIEW dated_milestones AS
SELECT pair, player, game, epoch_ms("timestamp") AS ms, transaction_id, points
FROM milestones JOIN played_games USING (app_id) JOIN started USING (user_id, game)
WHERE epoch_ms("timestamp") <= at_ms();

CREATE OR REPLACE TABLE reached AS SELECT pair, player, game, ms, points FROM dated_milestones;

CREATE OR REPLACE TABLE pairs AS
WITH counted AS (
  SELECT pair, count(*) AS times, sum(points)::BIGINT AS total_points, max(ms) AS latest_ms
  FROM reached
  GROUP BY pair
), joined AS (
  SELECT started.*, latest_ms, coalesce(times, 0) AS times,
         coalesce(total_points, 0) AS total_points,
         -- An edge's arrays have no room for the install once they are full.
         CASE WHEN coalesce(times, 0) < (SELECT cap FROM moment) THEN install_ms END AS listed_install_ms
  FROM started LEFT JOIN counted USING (pair)
)
SELECT * EXCLUDE (latest_ms), greatest(latest_ms, listed_install_ms, 0) AS last_ms,
       CASE
         WHEN completed_ms IS NOT NULL THEN 'completed'
         WHEN expires_ms <= at_ms() THEN 'expired'
         ELSE 'active'
       END AS status
FROM joined
ORDER BY pair
