-- Messages on their way to a node. Losing them costs only time, so PostgreSQL need not sync them.
CREATE TABLE notices (
  node_id TEXT NOT NULL,
  number BIGINT NOT NULL,
  data BLOB NOT NULL
);
CREATE INDEX notices_by_node ON notices (node_id);
-- PostgreSQL: ALTER TABLE notices SET UNLOGGED;

-- Jobs find their rows by id, so nothing looks for what is due.
DROP INDEX deployments_due;
DROP INDEX announcements_due;
CREATE INDEX announcements_pending ON announcements (environment_id, next_at, id) WHERE next_at IS NOT NULL;

-- One job at a time calls a webhook. sender is that job's id, and its turn ends at sender_until at the latest.
ALTER TABLE decision_webhooks ADD COLUMN sender TEXT NOT NULL DEFAULT '';
ALTER TABLE decision_webhooks ADD COLUMN sender_until BIGINT;

-- tries counts the nodes that began a bake, and passes those since then that could not run it.
ALTER TABLE snapshots ADD COLUMN tries BIGINT NOT NULL DEFAULT 0;
ALTER TABLE snapshots ADD COLUMN passes BIGINT NOT NULL DEFAULT 0;
-- An earlier release showed these as failed already, and a newer snapshot may have taken their place.
UPDATE snapshots SET status = 'failed', reason = 'The server stopped during the bake. Bake again.' WHERE status = 'baking';

-- JSON that tells the next node how far an evaluation has come.
ALTER TABLE evaluations ADD COLUMN checkpoint BLOB NOT NULL DEFAULT '{}';
-- An earlier release did not note which cases had acted, so these cannot go on.
UPDATE evaluations SET status = 'failed', reason = 'The node that ran it stopped; run it again.' WHERE status = 'running';

-- A deleted row is hidden, and stays until a job has removed all that belongs to it.
ALTER TABLE agents ADD COLUMN deleted BIGINT NOT NULL DEFAULT 0;
ALTER TABLE environments ADD COLUMN deleted BIGINT NOT NULL DEFAULT 0;
ALTER TABLE kits ADD COLUMN deleted BIGINT NOT NULL DEFAULT 0;
ALTER TABLE storage_folders ADD COLUMN deleted BIGINT NOT NULL DEFAULT 0;

-- Without these, each deleted parent or each batch of expired rows would scan the table.
CREATE INDEX agents_by_project ON agents (project_id);
CREATE INDEX kits_by_project ON kits (project_id);
CREATE INDEX invitations_by_member ON invitations (organization_id, invited_by);
CREATE INDEX member_groups_by_agent ON member_groups (made_for);
CREATE INDEX sandboxes_by_blob ON sandboxes (organization_id, archive_hash);
CREATE INDEX tenant_tokens_by_environment ON tenant_tokens (environment_id);
CREATE INDEX tenant_tokens_by_expiry ON tenant_tokens (expires_at);
CREATE INDEX session_layers_by_expiry ON session_layers (expires_at);

-- These serve the listing's filters. Each leaves out the rows that it can, since an entry slows a firing.
CREATE INDEX sessions_testing ON sessions (environment_id, id) WHERE mode = 'testing';
CREATE INDEX sessions_settled ON sessions (environment_id, workflow, status, id) WHERE status <> '' AND status <> 'running';
CREATE INDEX firings_by_opener ON firings (actor, session_id) WHERE number = 1 AND actor <> 'webhook' AND actor <> 'schedule';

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

-- The sessions that hold one of a limit's slots, or wait for one. in_line says that a session has rows here.
CREATE TABLE session_slots (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  name TEXT NOT NULL,
  most BIGINT NOT NULL,
  held BIGINT NOT NULL,
  asked_at BIGINT NOT NULL,
  PRIMARY KEY (session_id, name)
);
CREATE INDEX session_slots_in_order ON session_slots (name, held, asked_at, session_id);
ALTER TABLE sessions ADD COLUMN in_line BIGINT NOT NULL DEFAULT 0;
