-- A paused schedule does not fire. Those that exist already keep running.
ALTER TABLE deployments ADD COLUMN paused BIGINT NOT NULL DEFAULT 0;
