-- A pair's expiry as it stood at a moment, from the columns of `edges`: the latest one that the
-- events dated up to then gave. An edge of an older format has only `expires_at`.
-- Makes: expiry_at().
CREATE OR REPLACE MACRO expiry_at(moment, offered_at, offered_until, expires_at) AS
  CASE WHEN offered_at[-1] > moment
    THEN list_max(list_where(offered_until, [given <= moment FOR given IN offered_at]))
    ELSE expires_at
  END;
