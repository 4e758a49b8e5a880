-- So that the next audience's statement cannot read this one's opt-outs.
-- Removes: opted_out, opt_outs.
DROP TABLE IF EXISTS opted_out;
DROP TABLE IF EXISTS opt_outs
