-- What the calls under a limit per day or month add up to. scope is 'production', 'testing' or a dry replay's id.
-- used is an exact decimal, and number counts the limit's values of by_value in the period from 1.
CREATE TABLE totals (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  scope TEXT NOT NULL,
  workflow TEXT NOT NULL,
  limit_id TEXT NOT NULL,
  period TEXT NOT NULL,
  by_value TEXT NOT NULL,
  used TEXT NOT NULL,
  number BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  PRIMARY KEY (environment_id, scope, workflow, limit_id, period, by_value)
);
CREATE INDEX totals_in_order ON totals (environment_id, scope, workflow, limit_id, period, number);
CREATE INDEX totals_by_expiry ON totals (expires_at);

-- What one call has added to totals, so that it can be taken back exactly once.
CREATE TABLE reservations (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  scope TEXT NOT NULL,
  id TEXT NOT NULL,
  charges BLOB NOT NULL,
  expires_at BIGINT NOT NULL,
  PRIMARY KEY (environment_id, scope, id)
);
CREATE INDEX reservations_by_expiry ON reservations (expires_at);

-- version says which release's readers made a document's index. A job renews the older ones.
ALTER TABLE knowledge_documents ADD COLUMN version BIGINT NOT NULL DEFAULT 0;
CREATE INDEX knowledge_documents_by_version ON knowledge_documents (version, id);

-- The votes so far on a decision that needs several people, as JSON.
CREATE TABLE ballots (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  seq BIGINT NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (session_id, seq)
);

-- The approvers whose inboxes leave a session's open decision out, because they may not decide it or have voted.
CREATE TABLE inbox_exceptions (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  seq BIGINT NOT NULL,
  member TEXT NOT NULL,
  PRIMARY KEY (session_id, seq, member)
);

-- What became of a webhook's last requests. deliveries is a JSON list of the newest few that had this outcome.
CREATE TABLE webhook_deliveries (
  deployment_id TEXT NOT NULL REFERENCES deployments ON DELETE CASCADE,
  outcome TEXT NOT NULL,
  deliveries BLOB NOT NULL,
  PRIMARY KEY (deployment_id, outcome)
);

-- A kit's embedding model. The id is the kit's, rate is JSON, and variables holds the sealed key.
-- run names the job that is embedding the kit's passages, or is empty.
CREATE TABLE kit_embeddings (
  id TEXT PRIMARY KEY REFERENCES kits ON DELETE CASCADE,
  base_url TEXT NOT NULL,
  model TEXT NOT NULL,
  rate BLOB NOT NULL,
  variables BLOB NOT NULL,
  failure TEXT NOT NULL,
  run TEXT NOT NULL
);

-- A document's first passages, as many as embedded says, have been through the model whose fingerprint is embedded_by.
ALTER TABLE knowledge_documents ADD COLUMN embedded BIGINT NOT NULL DEFAULT 0;
ALTER TABLE knowledge_documents ADD COLUMN embedded_by TEXT NOT NULL DEFAULT '';

-- A vector has one signed byte for each number.
CREATE TABLE knowledge_vectors (
  document_id TEXT NOT NULL REFERENCES knowledge_documents ON DELETE CASCADE,
  number BIGINT NOT NULL,
  vector BLOB NOT NULL,
  PRIMARY KEY (document_id, number)
);

-- What a kit's own calls to its embedding model cost, outside any session.
CREATE TABLE kit_spend (
  kit_id TEXT NOT NULL REFERENCES kits ON DELETE CASCADE,
  day TEXT NOT NULL,
  model TEXT NOT NULL,
  calls BIGINT NOT NULL,
  unrated BIGINT NOT NULL,
  estimated BIGINT NOT NULL,
  input_tokens BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  PRIMARY KEY (kit_id, day, model)
);

-- Where an environment sends its notifications. sealed is a webhook's signing key or Slack's URL, and events and recipients are JSON lists.
-- One job at a time sends for a channel. sender is that job's id, and its turn ends at sender_until at the latest.
CREATE TABLE channels (
  id TEXT PRIMARY KEY,
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  url TEXT NOT NULL,
  recipients BLOB NOT NULL DEFAULT '[]',
  approvers BIGINT NOT NULL DEFAULT 0,
  events BLOB NOT NULL DEFAULT '["decision.requested"]',
  hide_values BIGINT NOT NULL,
  testing BIGINT NOT NULL,
  gone BIGINT NOT NULL,
  app_origin TEXT NOT NULL,
  sealed BLOB NOT NULL,
  sender TEXT NOT NULL DEFAULT '',
  sender_until BIGINT,
  UNIQUE (environment_id, name)
);

-- topic names what happened, so that it is told only once. A held one waits to count in more the like events that follow it,
-- and happened_at is the time of the last of those.
CREATE TABLE notifications (
  id TEXT PRIMARY KEY,
  channel_id TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
  recipient TEXT NOT NULL,
  event TEXT NOT NULL,
  topic TEXT NOT NULL,
  session_id TEXT REFERENCES sessions ON DELETE CASCADE,
  session_name TEXT NOT NULL,
  seq BIGINT NOT NULL,
  happened_at BIGINT NOT NULL,
  held BIGINT NOT NULL,
  more BIGINT NOT NULL,
  status TEXT NOT NULL,
  attempts BIGINT NOT NULL,
  result TEXT NOT NULL,
  tried_at BIGINT,
  next_at BIGINT,
  body BLOB NOT NULL,
  UNIQUE (channel_id, recipient, topic)
);
CREATE INDEX notifications_by_age ON notifications (channel_id, id);
CREATE INDEX notifications_by_session ON notifications (session_id);
CREATE INDEX notifications_recent ON notifications (channel_id, recipient, event, happened_at);
CREATE INDEX notifications_pending ON notifications (channel_id, next_at, id) WHERE next_at IS NOT NULL;

-- An environment's webhook becomes a channel with the environment's id, which its sealed key and its queued jobs name.
INSERT INTO channels (id, environment_id, name, kind, url, hide_values, testing, gone, app_origin, sealed)
  SELECT environment_id, environment_id, 'decision-webhook', 'webhook', url, 1, testing, gone, app_origin, sealed FROM decision_webhooks;
INSERT INTO notifications (id, channel_id, recipient, event, topic, session_id, session_name, seq, happened_at, held, more, status, attempts, result, tried_at, next_at, body)
  SELECT id, environment_id, '', 'decision.requested', 'decision.requested ' || session_id || ' ' || seq, session_id, session_name, seq, COALESCE(tried_at, next_at, 0), 0, 0,
    status, attempts, result, tried_at, next_at, body FROM announcements;
DROP TABLE announcements;
DROP TABLE decision_webhooks;

-- A session has several open decisions if its sub-workflows ask at the same time.
ALTER TABLE open_decisions RENAME TO old_open_decisions;
CREATE TABLE open_decisions (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  approver TEXT NOT NULL,
  id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  organization_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  PRIMARY KEY (session_id, seq, approver)
);
INSERT INTO open_decisions SELECT session_id, approver, id, seq, organization_id, agent_id FROM old_open_decisions;
DROP TABLE old_open_decisions;
CREATE INDEX open_decisions_by_approver ON open_decisions (organization_id, approver, id, agent_id);

-- A started session belongs to a batch, which is the first session in its chain of starters.
ALTER TABLE sessions ADD COLUMN batch_id TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN batch_workflow TEXT NOT NULL DEFAULT '';

-- The keys that sessions were started for. name is the session's, and has the key's hash. A row outlives its session.
-- The usage is as of the last settled firing, and cost is in billionths of a dollar.
CREATE TABLE started_sessions (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  name TEXT NOT NULL,
  session_id TEXT NOT NULL UNIQUE,
  starter_id TEXT NOT NULL,
  batch_id TEXT NOT NULL,
  input_tokens BIGINT NOT NULL DEFAULT 0,
  output_tokens BIGINT NOT NULL DEFAULT 0,
  cache_read_tokens BIGINT NOT NULL DEFAULT 0,
  cache_creation_tokens BIGINT NOT NULL DEFAULT 0,
  cost BIGINT,
  PRIMARY KEY (environment_id, name)
);
CREATE INDEX started_sessions_by_starter ON started_sessions (starter_id, session_id);
CREATE INDEX started_sessions_by_batch ON started_sessions (batch_id);

-- A client's secret is sent only to token_origin, and the tokens that it gets only to origin.
ALTER TABLE credentials ADD COLUMN token_origin TEXT NOT NULL DEFAULT '';

-- The OAuth tokens of an environment's connection or of a kit's server. owner_id repeats whichever of the two is set.
-- One node at a time renews them: the holder, until held_until.
CREATE TABLE oauth_grants (
  owner_id TEXT NOT NULL,
  token_key TEXT NOT NULL,
  environment_id TEXT REFERENCES environments ON DELETE CASCADE,
  kit_id TEXT REFERENCES kits ON DELETE CASCADE,
  name TEXT NOT NULL,
  sealed BLOB NOT NULL,
  signed_in_by TEXT NOT NULL,
  signed_in_at BIGINT NOT NULL,
  holder TEXT NOT NULL,
  held_until BIGINT NOT NULL,
  PRIMARY KEY (owner_id, token_key)
);
CREATE INDEX oauth_grants_by_environment ON oauth_grants (environment_id);
CREATE INDEX oauth_grants_by_kit ON oauth_grants (kit_id);

-- Sign-ins that wait for a provider's answer, by the hash of their state.
CREATE TABLE oauth_attempts (
  id TEXT PRIMARY KEY,
  sealed BLOB NOT NULL,
  expires_at BIGINT NOT NULL
);
