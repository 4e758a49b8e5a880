-- When a user was last erased, in epoch milliseconds.
-- Reads: erasures.
SELECT epoch_ms(max(erased_at)) AS at_ms FROM erasures
