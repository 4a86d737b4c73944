-- Nodes of the format before keep running during an upgrade, so every column added to an older table has a default.

-- The last write that proved the store takes writes.
ALTER TABLE state ADD COLUMN probed_at BIGINT NOT NULL DEFAULT 0;
