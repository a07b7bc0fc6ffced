-- In kits, kit_links and sandboxes, variables is a sealed JSON object, or empty.
CREATE TABLE kits (
  id TEXT PRIMARY KEY,
  organization_id TEXT NOT NULL REFERENCES organizations ON DELETE CASCADE,
  project_id TEXT NOT NULL REFERENCES projects,
  slug TEXT NOT NULL,
  name TEXT NOT NULL,
  tools BLOB NOT NULL,
  variables BLOB NOT NULL,
  revision BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  UNIQUE (organization_id, slug)
);

-- The id is the environment's.
CREATE TABLE kit_links (
  id TEXT PRIMARY KEY REFERENCES environments ON DELETE CASCADE,
  kit_id TEXT NOT NULL REFERENCES kits,
  variables BLOB NOT NULL
);
CREATE INDEX kit_links_by_kit ON kit_links (kit_id);

-- It has the shape of storage_files, with a kit for the folder.
CREATE TABLE knowledge_files (
  folder_id TEXT NOT NULL REFERENCES kits ON DELETE CASCADE,
  path TEXT NOT NULL,
  organization_id TEXT NOT NULL,
  hash TEXT NOT NULL,
  size BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  PRIMARY KEY (folder_id, path),
  FOREIGN KEY (organization_id, hash) REFERENCES blobs
);
CREATE INDEX knowledge_files_by_blob ON knowledge_files (organization_id, hash);

CREATE TABLE knowledge_documents (
  id TEXT PRIMARY KEY,
  kit_id TEXT NOT NULL,
  path TEXT NOT NULL,
  passages BIGINT NOT NULL,
  words BIGINT NOT NULL,
  note TEXT NOT NULL,
  UNIQUE (kit_id, path),
  FOREIGN KEY (kit_id, path) REFERENCES knowledge_files ON DELETE CASCADE
);

CREATE TABLE knowledge_passages (
  document_id TEXT NOT NULL REFERENCES knowledge_documents ON DELETE CASCADE,
  number BIGINT NOT NULL,
  page BIGINT NOT NULL,
  line BIGINT NOT NULL,
  content TEXT NOT NULL,
  PRIMARY KEY (document_id, number)
);

-- Postings are varints, three for each passage with the term: its number, the term's count, its words.
CREATE TABLE knowledge_terms (
  kit_id TEXT NOT NULL,
  term TEXT NOT NULL,
  document_id TEXT NOT NULL REFERENCES knowledge_documents ON DELETE CASCADE,
  postings BLOB NOT NULL,
  PRIMARY KEY (kit_id, term, document_id)
);
CREATE INDEX knowledge_terms_by_document ON knowledge_terms (document_id);

-- A sandbox is a kit's, or an environment's own terminal.
CREATE TABLE sandboxes (
  id TEXT PRIMARY KEY,
  organization_id TEXT NOT NULL,
  kit_id TEXT UNIQUE REFERENCES kits ON DELETE CASCADE,
  environment_id TEXT UNIQUE REFERENCES environments ON DELETE CASCADE,
  settings BLOB NOT NULL,
  variables BLOB NOT NULL,
  variables_revision BIGINT NOT NULL,
  archive_hash TEXT,
  snapshot_id TEXT NOT NULL,
  FOREIGN KEY (organization_id, archive_hash) REFERENCES blobs
);

CREATE TABLE snapshots (
  id TEXT PRIMARY KEY,
  sandbox_id TEXT NOT NULL REFERENCES sandboxes ON DELETE CASCADE,
  recipe TEXT NOT NULL,
  actor TEXT NOT NULL,
  node_id TEXT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  ended_at BIGINT,
  stage TEXT NOT NULL,
  done BIGINT NOT NULL,
  total BIGINT NOT NULL,
  baked BLOB NOT NULL,
  log TEXT NOT NULL
);
CREATE INDEX snapshots_by_age ON snapshots (sandbox_id, id);

CREATE TABLE snapshot_layers (
  snapshot_id TEXT NOT NULL REFERENCES snapshots ON DELETE CASCADE,
  organization_id TEXT NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (snapshot_id, hash),
  FOREIGN KEY (organization_id, hash) REFERENCES blobs
);
CREATE INDEX snapshot_layers_by_blob ON snapshot_layers (organization_id, hash);

-- Machines that were started by hand. One whose node is dead is gone.
CREATE TABLE machines (
  id TEXT PRIMARY KEY,
  sandbox_id TEXT NOT NULL REFERENCES sandboxes ON DELETE CASCADE,
  snapshot_id TEXT NOT NULL,
  actor TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  link TEXT NOT NULL,
  link_id TEXT NOT NULL,
  node_id TEXT NOT NULL,
  node_url TEXT NOT NULL
);
CREATE INDEX machines_by_age ON machines (sandbox_id, id);

-- What a session's machine wrote, for its next turn.
CREATE TABLE session_layers (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  sandbox_id TEXT NOT NULL REFERENCES sandboxes ON DELETE CASCADE,
  fence BIGINT NOT NULL,
  organization_id TEXT NOT NULL,
  hash TEXT NOT NULL,
  expires_at BIGINT NOT NULL,
  FOREIGN KEY (organization_id, hash) REFERENCES blobs
);
CREATE INDEX session_layers_by_blob ON session_layers (organization_id, hash);
CREATE INDEX session_layers_by_sandbox ON session_layers (sandbox_id);

CREATE TABLE tenant_tokens (
  hash TEXT PRIMARY KEY,
  api_key_id TEXT NOT NULL REFERENCES api_keys ON DELETE CASCADE,
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  tenant TEXT NOT NULL,
  workflow TEXT NOT NULL,
  expires_at BIGINT NOT NULL
);
CREATE INDEX tenant_tokens_by_key ON tenant_tokens (api_key_id);

ALTER TABLE sessions ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
CREATE INDEX sessions_by_tenant ON sessions (environment_id, tenant, id) WHERE tenant <> '';

CREATE TABLE gates (
  environment_id TEXT PRIMARY KEY REFERENCES environments ON DELETE CASCADE,
  settings BLOB NOT NULL
);

-- Who has changed a draft since it last equalled a version.
CREATE TABLE draft_editors (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  email TEXT NOT NULL,
  PRIMARY KEY (environment_id, email)
);

-- The id is a hash of the environment, its tree and kit as they were, and the two that are proposed.
CREATE TABLE candidates (
  id TEXT PRIMARY KEY,
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  base_tree TEXT NOT NULL,
  base_kit_id TEXT NOT NULL,
  tree TEXT NOT NULL,
  kit_id TEXT NOT NULL,
  way TEXT NOT NULL,
  source TEXT NOT NULL,
  commit_id TEXT NOT NULL,
  authors BLOB NOT NULL,
  created_at BIGINT NOT NULL
);
CREATE INDEX candidates_by_base ON candidates (environment_id, base_tree);

-- An override is a signature with a reason.
CREATE TABLE candidate_signatures (
  candidate_id TEXT NOT NULL REFERENCES candidates ON DELETE CASCADE,
  email TEXT NOT NULL,
  reason TEXT NOT NULL,
  at BIGINT NOT NULL,
  PRIMARY KEY (candidate_id, email, reason)
);

ALTER TABLE evaluations ADD COLUMN candidate_id TEXT NOT NULL DEFAULT '';
ALTER TABLE evaluations ADD COLUMN kind TEXT NOT NULL DEFAULT 'cases';
CREATE INDEX evaluations_by_candidate ON evaluations (candidate_id) WHERE candidate_id <> '';

ALTER TABLE versions ADD COLUMN approved_by TEXT NOT NULL DEFAULT '';
ALTER TABLE versions ADD COLUMN overridden_by TEXT NOT NULL DEFAULT '';
ALTER TABLE versions ADD COLUMN override TEXT NOT NULL DEFAULT '';

-- The tools that an MCP connection last listed, for rehearsals, which ask no server.
CREATE TABLE listed_tools (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  connection TEXT NOT NULL,
  tools BLOB NOT NULL,
  PRIMARY KEY (environment_id, connection)
);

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
