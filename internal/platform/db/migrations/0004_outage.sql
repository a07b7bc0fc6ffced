-- A session whose next firing is postponed names the service that it waits for, says why, and since when.
ALTER TABLE sessions ADD COLUMN outage TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN outage_reason TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN postponed_at BIGINT;
CREATE INDEX sessions_postponed ON sessions (environment_id, outage) WHERE outage <> '';

-- A service that sessions wait for. At probe_at, one of them tries it for all.
CREATE TABLE outages (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  service TEXT NOT NULL,
  began_at BIGINT NOT NULL,
  probe_at BIGINT NOT NULL,
  PRIMARY KEY (environment_id, service)
);

-- The number of calls with an unknown effect that nobody has marked yet.
ALTER TABLE sessions ADD COLUMN unknown_effects BIGINT NOT NULL DEFAULT 0;
CREATE INDEX sessions_flagged ON sessions (environment_id, id) WHERE unknown_effects > 0;

-- What PostgreSQL calls the node's connections.
ALTER TABLE nodes ADD COLUMN client TEXT NOT NULL DEFAULT '';
