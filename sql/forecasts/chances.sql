-- Each candidate's chance, by a logistic model.
-- Reads: described, forecast_users, forecast_items. Parameters: $lot; $intercept; $weights, of the first features.
SELECT user_id, id,
       round(1 / (1 + exp(-$intercept - list_dot_product(features[:len($weights)], $weights))), 6) AS chance
FROM described
JOIN (FROM forecast_users WHERE lot = $lot) USING (owner)
JOIN forecast_items USING (item)
ORDER BY owner, item
