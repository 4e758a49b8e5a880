-- One subject's events up to the snapshot's moment, in lots of whole users. Users are numbered in the
-- order of a hash, so the first lots are a random sample that is the same in every build.
-- Reads: dated, forecast_plan. Makes: forecast_users, happenings, known_at(), item_facts.
CREATE OR REPLACE MACRO week_ms() AS 604800000::BIGINT;

-- Summed as whole numbers, because a sum of fractions depends on the order of its rows.
CREATE OR REPLACE MACRO decayed(n, days, over_days) AS sum((1e9 * exp(-days / over_days))::BIGINT * n) / 1e9;

CREATE OR REPLACE VIEW so_far AS
SELECT user_id, item, at_ms - ms AS ago_ms, n FROM dated, forecast_plan WHERE ms <= at_ms;

CREATE OR REPLACE TABLE forecast_users AS
SELECT user_id, (row_number() OVER drawn - 1)::INTEGER AS owner,
       ((sum(events) OVER drawn - events) // lot_size)::INTEGER AS lot
FROM (SELECT user_id, count(*) AS events FROM so_far GROUP BY user_id), forecast_plan
WINDOW drawn AS (ORDER BY md5(user_id), user_id);

CREATE OR REPLACE TABLE happenings AS
SELECT lot, owner, item, ago_ms, n FROM so_far JOIN forecast_users USING (user_id) ORDER BY lot;

-- All that a feature may read of a user: the events up to a cut, each with its days before that.
CREATE OR REPLACE MACRO known_at(weeks_back, wanted_lot) AS TABLE
SELECT owner, item, n, 7 * (ago_ms - weeks_back * week_ms()) / week_ms() AS days
FROM happenings
WHERE lot = wanted_lot AND ago_ms >= weeks_back * week_ms();

-- And of an item, at each cut. No feature tells apart weeks that are older than the 26th.
CREATE OR REPLACE TABLE item_facts AS
WITH weekly AS (
  SELECT item, least(ago_ms // week_ms(), 26) AS week, sum(n) AS n, 0 AS newcomers
  FROM happenings
  GROUP BY ALL
  UNION ALL
  SELECT item, least(first_ms // week_ms(), 26), 0, count(*)
  FROM (SELECT item, max(ago_ms) AS first_ms FROM happenings GROUP BY owner, item)
  GROUP BY ALL
)
SELECT weeks_back, item, sum(newcomers)::BIGINT AS item_users, sum(n)::BIGINT AS item_times,
       coalesce(sum(n) FILTER (week < weeks_back + 2), 0)::BIGINT AS item_2_weeks,
       coalesce(sum(n) FILTER (week < weeks_back + 12), 0)::BIGINT AS item_12_weeks
FROM weekly, (SELECT unnest(range(cuts + 1)) AS weeks_back FROM forecast_plan)
WHERE week >= weeks_back
GROUP BY weeks_back, item;
