-- A decision is named by its root session and its seq. Only a frozen file has a hash.
CREATE TABLE evidence (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  seq BIGINT NOT NULL,
  path TEXT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  size BIGINT NOT NULL,
  late BIGINT NOT NULL,
  organization_id TEXT NOT NULL,
  hash TEXT,
  PRIMARY KEY (session_id, seq, path),
  FOREIGN KEY (organization_id, hash) REFERENCES blobs
);
CREATE INDEX evidence_by_blob ON evidence (organization_id, hash) WHERE hash IS NOT NULL;

DROP VIEW blob_uses;
CREATE VIEW blob_uses AS SELECT organization_id, hash FROM storage_files
  UNION ALL SELECT organization_id, hash FROM session_files WHERE hash IS NOT NULL
  UNION ALL SELECT organization_id, hash FROM firing_blobs
  UNION ALL SELECT organization_id, hash FROM knowledge_files
  UNION ALL SELECT organization_id, archive_hash FROM sandboxes WHERE archive_hash IS NOT NULL
  UNION ALL SELECT organization_id, hash FROM snapshot_layers
  UNION ALL SELECT organization_id, hash FROM session_layers
  UNION ALL SELECT organization_id, hash FROM evidence WHERE hash IS NOT NULL;

-- A pending decision has a row for each of its approvers, and all have the same id.
CREATE TABLE open_decisions (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  approver TEXT NOT NULL,
  id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  organization_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  PRIMARY KEY (session_id, approver)
);
CREATE INDEX open_decisions_by_approver ON open_decisions (organization_id, approver, id, agent_id);

-- A receipt outlives its session.
CREATE TABLE receipts (
  id TEXT PRIMARY KEY,
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  session_id TEXT NOT NULL,
  firing BIGINT NOT NULL,
  session_name TEXT NOT NULL,
  status TEXT NOT NULL,
  refusal TEXT NOT NULL,
  data BLOB NOT NULL,
  UNIQUE (session_id, firing)
);
CREATE INDEX receipts_by_age ON receipts (environment_id, id);
CREATE INDEX receipts_by_name ON receipts (environment_id, session_name, id);

CREATE TABLE decision_webhooks (
  environment_id TEXT PRIMARY KEY REFERENCES environments ON DELETE CASCADE,
  url TEXT NOT NULL,
  testing BIGINT NOT NULL,
  gone BIGINT NOT NULL,
  app_origin TEXT NOT NULL,
  sealed BLOB NOT NULL
);

CREATE TABLE announcements (
  id TEXT PRIMARY KEY,
  environment_id TEXT NOT NULL REFERENCES decision_webhooks ON DELETE CASCADE,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  session_name TEXT NOT NULL,
  seq BIGINT NOT NULL,
  status TEXT NOT NULL,
  attempts BIGINT NOT NULL,
  result TEXT NOT NULL,
  tried_at BIGINT,
  next_at BIGINT,
  body BLOB NOT NULL,
  UNIQUE (session_id, seq)
);
CREATE INDEX announcements_by_age ON announcements (environment_id, id);
CREATE INDEX announcements_due ON announcements (next_at, environment_id) WHERE next_at IS NOT NULL;

-- A node takes up each session that is parked already, to freeze its evidence and list it.
UPDATE sessions SET due_at = updated_at WHERE status = 'awaiting_decision' AND due_at IS NULL;
