CREATE TABLE nodes (
  id TEXT PRIMARY KEY,
  expires_at BIGINT NOT NULL
);

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  organization_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  name TEXT NOT NULL,
  thread TEXT,
  workflow TEXT NOT NULL,
  mode TEXT NOT NULL,
  commit_id TEXT NOT NULL,
  status TEXT NOT NULL,
  state TEXT NOT NULL,
  summary BLOB NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  due_at BIGINT,
  timer_at BIGINT,
  deferred BIGINT NOT NULL,
  node_id TEXT NOT NULL,
  fence BIGINT NOT NULL,
  recoveries BIGINT NOT NULL,
  firings BIGINT NOT NULL,
  settled BIGINT NOT NULL,
  cancel_before BIGINT NOT NULL,
  events BIGINT NOT NULL,
  UNIQUE (environment_id, name),
  UNIQUE (environment_id, thread)
);
CREATE INDEX sessions_by_age ON sessions (environment_id, id);
CREATE INDEX sessions_by_status ON sessions (environment_id, status, id);
CREATE INDEX sessions_by_workflow ON sessions (environment_id, workflow, id);
CREATE INDEX sessions_due ON sessions (node_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX sessions_deferred ON sessions (environment_id, workflow) WHERE deferred = 1;

-- A journal is '' for the session's own, and as in '~1' for a child's.
CREATE TABLE session_records (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  journal TEXT NOT NULL,
  number BIGINT NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (session_id, journal, number)
);

-- A small file is in data, and a large one in a blob.
CREATE TABLE session_files (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  journal TEXT NOT NULL,
  path TEXT NOT NULL,
  size BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  organization_id TEXT NOT NULL,
  hash TEXT,
  data BLOB NOT NULL,
  PRIMARY KEY (session_id, journal, path),
  FOREIGN KEY (organization_id, hash) REFERENCES blobs
);
CREATE INDEX session_files_by_blob ON session_files (organization_id, hash) WHERE hash IS NOT NULL;

-- A row is lines of JSON, the last of which has the number.
CREATE TABLE session_events (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  number BIGINT NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (session_id, number)
);

CREATE TABLE firings (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  number BIGINT NOT NULL,
  kind TEXT NOT NULL,
  actor TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  first_record BIGINT NOT NULL,
  last_record BIGINT NOT NULL,
  attempts BIGINT NOT NULL,
  refusal BLOB NOT NULL,
  idempotency_key TEXT UNIQUE,
  input BLOB NOT NULL,
  PRIMARY KEY (session_id, number)
);

CREATE TABLE firing_blobs (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  organization_id TEXT NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (session_id, hash),
  FOREIGN KEY (organization_id, hash) REFERENCES blobs
);
CREATE INDEX firing_blobs_by_blob ON firing_blobs (organization_id, hash);

DROP VIEW blob_uses;
CREATE VIEW blob_uses AS SELECT organization_id, hash FROM storage_files
  UNION ALL SELECT organization_id, hash FROM session_files WHERE hash IS NOT NULL
  UNION ALL SELECT organization_id, hash FROM firing_blobs;

CREATE TABLE workflow_specs (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  hash TEXT NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (environment_id, hash)
);

-- A row outlives its trigger, so that the address is the same if the trigger comes back.
CREATE TABLE deployments (
  id TEXT PRIMARY KEY,
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  workflow TEXT NOT NULL,
  trigger_id TEXT NOT NULL,
  address TEXT NOT NULL UNIQUE,
  live BIGINT NOT NULL,
  type TEXT NOT NULL,
  reason TEXT NOT NULL,
  cron TEXT NOT NULL,
  timezone TEXT NOT NULL,
  next_at BIGINT,
  listen_until BIGINT,
  heard_in TEXT NOT NULL,
  UNIQUE (environment_id, workflow, trigger_id)
);
CREATE INDEX deployments_due ON deployments (next_at) WHERE next_at IS NOT NULL;

-- Money is in billionths of a dollar.
CREATE TABLE spend_caps (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  workflow TEXT NOT NULL,
  period TEXT NOT NULL,
  amount BIGINT NOT NULL,
  PRIMARY KEY (environment_id, workflow)
);

-- A call outlives its session. While it is reserved, its cost is its worst case.
CREATE TABLE spend_calls (
  id TEXT PRIMARY KEY,
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  workflow TEXT NOT NULL,
  session_id TEXT NOT NULL,
  fence BIGINT NOT NULL,
  model TEXT NOT NULL,
  day TEXT NOT NULL,
  state TEXT NOT NULL,
  cost BIGINT NOT NULL,
  input_tokens BIGINT NOT NULL,
  output_tokens BIGINT NOT NULL
);
CREATE INDEX spend_calls_by_session ON spend_calls (environment_id, session_id);
CREATE INDEX spend_calls_reserved ON spend_calls (environment_id, workflow) WHERE state = 'reserved';

CREATE TABLE spend_days (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  workflow TEXT NOT NULL,
  day TEXT NOT NULL,
  model TEXT NOT NULL,
  calls BIGINT NOT NULL,
  unrated BIGINT NOT NULL,
  estimated BIGINT NOT NULL,
  input_tokens BIGINT NOT NULL,
  output_tokens BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  PRIMARY KEY (environment_id, workflow, day, model)
);

-- An evaluation runs as a session of its own mode, which gives it a lease and a place in the ledger.
CREATE TABLE evaluations (
  id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  environment_id TEXT NOT NULL,
  workflow TEXT NOT NULL,
  actor TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  passed BIGINT NOT NULL,
  failed BIGINT NOT NULL,
  results BLOB NOT NULL
);
CREATE INDEX evaluations_by_age ON evaluations (environment_id, id);
