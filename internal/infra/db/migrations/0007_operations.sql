-- The sessions that have changed since they were last indexed. Rows are only added and deleted, so that
-- a session that runs and the job that indexes it never wait for each other.
CREATE TABLE index_queue (
  environment_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  id TEXT NOT NULL,
  PRIMARY KEY (environment_id, session_id, id)
);
INSERT INTO index_queue SELECT environment_id, id, id FROM sessions WHERE mode IN ('production', 'testing');

-- What the index has read of a session: so many firings and records. reading is JSON with its figures.
CREATE TABLE session_index (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  environment_id TEXT NOT NULL,
  revision BIGINT NOT NULL,
  firings BIGINT NOT NULL,
  records BIGINT NOT NULL,
  trigger_id TEXT NOT NULL,
  code TEXT NOT NULL,
  about TEXT NOT NULL,
  worked_ms BIGINT NOT NULL,
  reading BLOB NOT NULL
);
CREATE INDEX session_index_by_trigger ON session_index (environment_id, trigger_id, session_id);
CREATE INDEX session_index_by_code ON session_index (environment_id, code, session_id) WHERE code <> '';

-- words has a hash for each word of the session, with a space on both sides. A full-text
-- index keeps deleted entries for a while, and so it must not have the words themselves.
CREATE TABLE session_words (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  environment_id TEXT NOT NULL,
  words TEXT NOT NULL
);
CREATE INDEX session_words_by_age ON session_words (environment_id, session_id);
-- PostgreSQL: CREATE INDEX session_search ON session_words USING gin (array_to_tsvector(string_to_array(trim(words), ' '))) WITH (gin_pending_list_limit = 256);
-- FTS5 knows a row by a number, which unlike a rowid must outlast a VACUUM.
-- SQLite: CREATE TABLE session_numbers (number INTEGER PRIMARY KEY, session_id TEXT NOT NULL UNIQUE);
-- SQLite: CREATE VIRTUAL TABLE session_search USING fts5 (words, content = '', tokenize = ascii, detail = none, columnsize = 0);
-- SQLite: CREATE TRIGGER session_words_added AFTER INSERT ON session_words BEGIN
-- SQLite:   INSERT INTO session_numbers (session_id) VALUES (new.session_id);
-- SQLite:   INSERT INTO session_search (rowid, words) VALUES ((SELECT number FROM session_numbers WHERE session_id = new.session_id), new.words);
-- SQLite: END;
-- SQLite: CREATE TRIGGER session_words_changed AFTER UPDATE ON session_words BEGIN
-- SQLite:   INSERT INTO session_search (session_search, rowid, words) VALUES ('delete', (SELECT number FROM session_numbers WHERE session_id = old.session_id), old.words);
-- SQLite:   INSERT INTO session_search (rowid, words) VALUES ((SELECT number FROM session_numbers WHERE session_id = new.session_id), new.words);
-- SQLite: END;
-- SQLite: CREATE TRIGGER session_words_deleted AFTER DELETE ON session_words BEGIN
-- SQLite:   INSERT INTO session_search (session_search, rowid, words) VALUES ('delete', (SELECT number FROM session_numbers WHERE session_id = old.session_id), old.words);
-- SQLite:   DELETE FROM session_numbers WHERE session_id = old.session_id;
-- SQLite: END;

-- The figures, as JSON, of the sessions that opened on one day. They outlive those sessions, whose ids lie from first_id to last_id.
CREATE TABLE session_days (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  day TEXT NOT NULL,
  mode TEXT NOT NULL,
  workflow TEXT NOT NULL,
  commit_id TEXT NOT NULL,
  rollout BIGINT NOT NULL,
  first_id TEXT NOT NULL,
  last_id TEXT NOT NULL,
  figures BLOB NOT NULL,
  PRIMARY KEY (environment_id, day, mode, workflow, commit_id, rollout)
);

-- score is in millionths.
CREATE TABLE feedback (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  author TEXT NOT NULL,
  score BIGINT NOT NULL,
  comment TEXT NOT NULL,
  at BIGINT NOT NULL,
  PRIMARY KEY (session_id, author)
);

-- While the current version has a rollout_base that is not zero, only rollout_percent of new sessions open on it, and the others on that commit.
ALTER TABLE versions ADD COLUMN rollout_base TEXT NOT NULL DEFAULT '0000000000000000000000000000000000000000';
ALTER TABLE versions ADD COLUMN rollout_percent BIGINT NOT NULL DEFAULT 0;
ALTER TABLE versions ADD COLUMN rollout_rollback BIGINT NOT NULL DEFAULT 0;
-- The number of the version whose rollout chose the session's side, or 0.
ALTER TABLE sessions ADD COLUMN rollout BIGINT NOT NULL DEFAULT 0;

-- selection is JSON that says which sessions are meant. It is emptied at the end, since a search may name a person.
CREATE TABLE bulk_actions (
  id TEXT PRIMARY KEY,
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  action TEXT NOT NULL,
  actor TEXT NOT NULL,
  status TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  total BIGINT NOT NULL,
  done BIGINT NOT NULL,
  skipped BIGINT NOT NULL,
  selection BLOB NOT NULL
);
CREATE INDEX bulk_actions_by_age ON bulk_actions (environment_id, id);

-- The sessions that an action has not come to yet.
CREATE TABLE bulk_items (
  action_id TEXT NOT NULL REFERENCES bulk_actions ON DELETE CASCADE,
  session_id TEXT NOT NULL,
  PRIMARY KEY (action_id, session_id)
);

CREATE TABLE retentions (
  environment_id TEXT PRIMARY KEY REFERENCES environments ON DELETE CASCADE,
  days BIGINT NOT NULL
);

-- A receipt outlives its session, and an erasure of the tenant must still find it.
ALTER TABLE receipts ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE receipts ADD COLUMN erased BIGINT NOT NULL DEFAULT 0;
UPDATE receipts SET tenant = (SELECT tenant FROM sessions WHERE id = session_id) WHERE session_id IN (SELECT id FROM sessions WHERE tenant <> '');
CREATE INDEX receipts_by_tenant ON receipts (environment_id, tenant) WHERE tenant <> '' AND erased = 0;

ALTER TABLE open_decisions ADD COLUMN asked_at BIGINT NOT NULL DEFAULT 0;
UPDATE open_decisions SET asked_at = (SELECT updated_at FROM sessions WHERE sessions.id = session_id);
CREATE INDEX open_decisions_by_age ON open_decisions (asked_at);

-- A workflow can have one cap for all its sessions, whose per is empty, and one whose per is 'tenant'.
ALTER TABLE spend_caps RENAME TO old_spend_caps;
CREATE TABLE spend_caps (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  workflow TEXT NOT NULL,
  period TEXT NOT NULL,
  amount BIGINT NOT NULL,
  per TEXT NOT NULL DEFAULT '',
  PRIMARY KEY (environment_id, workflow, per)
);
INSERT INTO spend_caps (environment_id, workflow, period, amount) SELECT environment_id, workflow, period, amount FROM old_spend_caps;
DROP TABLE old_spend_caps;

ALTER TABLE spend_calls ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
UPDATE spend_calls SET tenant = (SELECT tenant FROM sessions WHERE sessions.id = session_id)
  WHERE state = 'reserved' AND session_id IN (SELECT id FROM sessions WHERE tenant <> '');

-- The part of spend_days that tenants' sessions have spent.
CREATE TABLE tenant_spend (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  workflow TEXT NOT NULL,
  day TEXT NOT NULL,
  tenant TEXT NOT NULL,
  node_id TEXT NOT NULL,
  calls BIGINT NOT NULL,
  unrated BIGINT NOT NULL,
  estimated BIGINT NOT NULL,
  input_tokens BIGINT NOT NULL,
  output_tokens BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  PRIMARY KEY (environment_id, tenant, workflow, day, node_id)
);
INSERT INTO tenant_spend SELECT c.environment_id, c.workflow, c.day, s.tenant, '', COUNT(*), SUM(CASE WHEN c.state = 'unrated' THEN 1 ELSE 0 END),
    SUM(CASE WHEN c.state = 'estimated' THEN 1 ELSE 0 END), SUM(c.input_tokens), SUM(c.output_tokens), SUM(c.cost)
  FROM sessions s JOIN spend_calls c ON c.environment_id = s.environment_id AND c.session_id = s.id
  WHERE s.tenant <> '' AND c.state <> 'reserved' GROUP BY c.environment_id, c.workflow, c.day, s.tenant;

-- What deleted environments have spent. agent and project are the slugs at the time, for when the agent is gone too.
CREATE TABLE past_spend (
  organization_id TEXT NOT NULL REFERENCES organizations ON DELETE CASCADE,
  agent_id TEXT NOT NULL,
  agent TEXT NOT NULL,
  project TEXT NOT NULL,
  workflow TEXT NOT NULL,
  day TEXT NOT NULL,
  model TEXT NOT NULL,
  calls BIGINT NOT NULL,
  unrated BIGINT NOT NULL,
  estimated BIGINT NOT NULL,
  input_tokens BIGINT NOT NULL,
  output_tokens BIGINT NOT NULL,
  cost BIGINT NOT NULL
);
CREATE INDEX past_spend_by_day ON past_spend (organization_id, day);
