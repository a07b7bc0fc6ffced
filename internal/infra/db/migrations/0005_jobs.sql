-- Messages on their way to a node. Losing them costs only time, so PostgreSQL need not sync them.
CREATE TABLE notices (
  node_id TEXT NOT NULL,
  number BIGINT NOT NULL,
  data BLOB NOT NULL
);
CREATE INDEX notices_by_node ON notices (node_id);
-- PostgreSQL: ALTER TABLE notices SET UNLOGGED;

-- Each node adds to rows of its own, so that nodes never wait for each other. A day's total is their sum.
ALTER TABLE spend_days RENAME TO spend_days_shared;
CREATE TABLE spend_days (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  workflow TEXT NOT NULL,
  day TEXT NOT NULL,
  model TEXT NOT NULL,
  node_id TEXT NOT NULL,
  calls BIGINT NOT NULL,
  unrated BIGINT NOT NULL,
  estimated BIGINT NOT NULL,
  input_tokens BIGINT NOT NULL,
  output_tokens BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  PRIMARY KEY (environment_id, workflow, day, model, node_id)
);
INSERT INTO spend_days SELECT environment_id, workflow, day, model, '', calls, unrated, estimated, input_tokens, output_tokens, cost FROM spend_days_shared;
DROP TABLE spend_days_shared;

-- With room on its page, a session's row is updated at each step without touching its indexes.
-- PostgreSQL: ALTER TABLE sessions SET (fillfactor = 70);
