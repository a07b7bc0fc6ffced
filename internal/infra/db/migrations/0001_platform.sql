-- One script serves SQLite and PostgreSQL. Times are microseconds since 1970, and
-- booleans 0 or 1. A table comes after those it refers to, which restore relies on.

CREATE TABLE master_key (
  id TEXT PRIMARY KEY,
  proof BLOB NOT NULL
);

CREATE TABLE setup_links (
  hash TEXT PRIMARY KEY
);

CREATE TABLE organizations (
  id TEXT PRIMARY KEY,
  slug TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL
);

CREATE TABLE users (
  id TEXT PRIMARY KEY,
  email TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  password_hash TEXT NOT NULL,
  vouched BIGINT NOT NULL
);

CREATE TABLE identities (
  issuer TEXT NOT NULL,
  subject TEXT NOT NULL,
  user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  PRIMARY KEY (issuer, subject)
);

CREATE TABLE logins (
  hash TEXT PRIMARY KEY,
  user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  organization_id TEXT NOT NULL,
  expires_at BIGINT NOT NULL
);
CREATE INDEX logins_by_user ON logins (user_id);

CREATE TABLE password_attempts (
  subject TEXT PRIMARY KEY,
  attempts BIGINT NOT NULL,
  expires_at BIGINT NOT NULL
);

CREATE TABLE members (
  organization_id TEXT NOT NULL REFERENCES organizations ON DELETE CASCADE,
  user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  joined_at BIGINT NOT NULL,
  PRIMARY KEY (organization_id, user_id)
);
CREATE INDEX members_by_user ON members (user_id);

CREATE TABLE api_keys (
  id TEXT PRIMARY KEY,
  organization_id TEXT NOT NULL,
  user_id TEXT NOT NULL,
  name TEXT NOT NULL,
  hash TEXT NOT NULL UNIQUE,
  created_at BIGINT NOT NULL,
  expires_at BIGINT,
  FOREIGN KEY (organization_id, user_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX api_keys_by_member ON api_keys (organization_id, user_id);

CREATE TABLE invitations (
  id TEXT PRIMARY KEY,
  organization_id TEXT NOT NULL,
  invited_by TEXT NOT NULL,
  email TEXT NOT NULL,
  group_ids TEXT NOT NULL,
  hash TEXT NOT NULL UNIQUE,
  expires_at BIGINT NOT NULL,
  UNIQUE (email, organization_id),
  FOREIGN KEY (organization_id, invited_by) REFERENCES members ON DELETE CASCADE
);

CREATE TABLE projects (
  id TEXT PRIMARY KEY,
  organization_id TEXT NOT NULL REFERENCES organizations ON DELETE CASCADE,
  slug TEXT NOT NULL,
  name TEXT NOT NULL,
  is_default BIGINT NOT NULL,
  UNIQUE (organization_id, slug)
);

CREATE TABLE agents (
  id TEXT PRIMARY KEY,
  organization_id TEXT NOT NULL REFERENCES organizations ON DELETE CASCADE,
  project_id TEXT NOT NULL REFERENCES projects,
  slug TEXT NOT NULL,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  UNIQUE (organization_id, slug)
);

CREATE TABLE member_groups (
  id TEXT PRIMARY KEY,
  organization_id TEXT NOT NULL REFERENCES organizations ON DELETE CASCADE,
  slug TEXT NOT NULL,
  name TEXT NOT NULL,
  built_in BIGINT NOT NULL,
  creates_agents BIGINT NOT NULL,
  made_for TEXT REFERENCES agents ON DELETE SET NULL,
  UNIQUE (organization_id, slug)
);

CREATE TABLE group_members (
  group_id TEXT NOT NULL REFERENCES member_groups ON DELETE CASCADE,
  organization_id TEXT NOT NULL,
  user_id TEXT NOT NULL,
  PRIMARY KEY (group_id, user_id),
  FOREIGN KEY (organization_id, user_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX group_members_by_member ON group_members (organization_id, user_id);

CREATE TABLE group_roles (
  agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  group_id TEXT NOT NULL REFERENCES member_groups ON DELETE CASCADE,
  role TEXT NOT NULL,
  PRIMARY KEY (agent_id, group_id)
);
CREATE INDEX group_roles_by_group ON group_roles (group_id);

CREATE TABLE audit_log (
  organization_id TEXT NOT NULL REFERENCES organizations ON DELETE CASCADE,
  id TEXT NOT NULL,
  at BIGINT NOT NULL,
  actor TEXT NOT NULL,
  api_key_id TEXT NOT NULL,
  action TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  target TEXT NOT NULL,
  detail TEXT NOT NULL,
  PRIMARY KEY (organization_id, id)
);
CREATE INDEX audit_log_by_agent ON audit_log (agent_id, id);

CREATE TABLE environments (
  id TEXT PRIMARY KEY,
  agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  name TEXT NOT NULL,
  branch TEXT NOT NULL,
  parent_id TEXT REFERENCES environments DEFERRABLE INITIALLY IMMEDIATE,
  is_default BIGINT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  recursion_limit BIGINT NOT NULL,
  source_id TEXT NOT NULL,
  base_commit TEXT NOT NULL,
  created_by TEXT NOT NULL REFERENCES users,
  created_at BIGINT NOT NULL,
  UNIQUE (agent_id, name),
  UNIQUE (agent_id, branch)
);
CREATE INDEX environments_by_parent ON environments (parent_id);

CREATE TABLE git_objects (
  agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  hash TEXT NOT NULL,
  kind BIGINT NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (agent_id, hash)
);
-- Trees are half hashes, which are slow to compress and stay as large.
-- PostgreSQL: ALTER TABLE git_objects ALTER data SET STORAGE EXTERNAL;

CREATE TABLE branches (
  agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  name TEXT NOT NULL,
  head TEXT NOT NULL,
  PRIMARY KEY (agent_id, name)
);

CREATE TABLE drafts (
  environment_id TEXT PRIMARY KEY REFERENCES environments ON DELETE CASCADE,
  revision BIGINT NOT NULL,
  files BIGINT NOT NULL,
  published_files BIGINT NOT NULL,
  unpublished_bytes BIGINT NOT NULL
);

CREATE TABLE draft_files (
  environment_id TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  path TEXT NOT NULL,
  hash TEXT NOT NULL,
  change TEXT NOT NULL,
  pending BIGINT NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (environment_id, path)
);
CREATE INDEX draft_files_by_hash ON draft_files (environment_id, hash);

CREATE TABLE versions (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  number BIGINT NOT NULL,
  commit_id TEXT NOT NULL,
  kind TEXT NOT NULL,
  description TEXT NOT NULL,
  author TEXT NOT NULL,
  author_name TEXT NOT NULL,
  source TEXT NOT NULL,
  source_id TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  PRIMARY KEY (environment_id, number)
);
CREATE INDEX versions_by_commit ON versions (environment_id, commit_id);

CREATE TABLE credentials (
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  name TEXT NOT NULL,
  origin TEXT NOT NULL,
  sealed BLOB NOT NULL,
  updated_at BIGINT NOT NULL,
  PRIMARY KEY (environment_id, name)
);

CREATE TABLE blobs (
  organization_id TEXT NOT NULL REFERENCES organizations,
  hash TEXT NOT NULL,
  object_key TEXT NOT NULL,
  size BIGINT NOT NULL,
  PRIMARY KEY (organization_id, hash)
);

CREATE TABLE blob_trash (
  object_key TEXT PRIMARY KEY,
  delete_at BIGINT NOT NULL
);

CREATE TABLE storage_folders (
  id TEXT PRIMARY KEY,
  environment_id TEXT NOT NULL REFERENCES environments ON DELETE CASCADE,
  name TEXT NOT NULL,
  UNIQUE (environment_id, name)
);

CREATE TABLE storage_files (
  folder_id TEXT NOT NULL REFERENCES storage_folders ON DELETE CASCADE,
  path TEXT NOT NULL,
  organization_id TEXT NOT NULL,
  hash TEXT NOT NULL,
  size BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  PRIMARY KEY (folder_id, path),
  FOREIGN KEY (organization_id, hash) REFERENCES blobs
);
CREATE INDEX storage_files_by_blob ON storage_files (organization_id, hash);

CREATE VIEW blob_uses AS SELECT organization_id, hash FROM storage_files;
