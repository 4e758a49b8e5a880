-- Milestones and installs, as the forecast sees them. An install is activity, but counts as no play.
-- Reads: edges, milestones. Makes: forecast_items, dated.
CREATE OR REPLACE TABLE forecast_items AS
SELECT (row_number() OVER (ORDER BY app_id) - 1)::INTEGER AS item, app_id AS id
FROM (SELECT DISTINCT app_id FROM edges);

CREATE OR REPLACE VIEW dated AS
SELECT user_id, item, epoch_ms(moment) AS ms, n
FROM (
  SELECT user_id, app_id, "timestamp" AS moment, 1 AS n FROM milestones
  UNION ALL
  SELECT user_id, app_id, install_date, 0 FROM edges
)
JOIN forecast_items ON id = app_id;
