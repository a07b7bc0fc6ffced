-- A replay outlives the session that it repeats.
CREATE TABLE replays (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  original_id TEXT NOT NULL,
  original_name TEXT NOT NULL,
  live BIGINT NOT NULL
);

-- The firings that a live replay has not been given yet.
CREATE TABLE replay_firings (
  session_id TEXT NOT NULL REFERENCES replays ON DELETE CASCADE,
  number BIGINT NOT NULL,
  kind TEXT NOT NULL,
  actor TEXT NOT NULL,
  at_decision BIGINT NOT NULL,
  input BLOB NOT NULL,
  PRIMARY KEY (session_id, number)
);

-- Whose work a commit is. It outlives the environment that the work was done in. A fork's first commit has no author.
CREATE TABLE commit_authors (
  agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  commit_id TEXT NOT NULL,
  email TEXT NOT NULL,
  PRIMARY KEY (agent_id, commit_id, email)
);
INSERT INTO commit_authors (agent_id, commit_id, email)
  SELECT DISTINCT e.agent_id, v.commit_id, v.author FROM versions v JOIN environments e ON e.id = v.environment_id
  WHERE v.number > 1 OR e.source_id = '';

-- The digests are of what surrounds the files: inherited connections, the kit and the terminal. widenings is JSON, or empty.
ALTER TABLE candidates ADD COLUMN source_commit TEXT NOT NULL DEFAULT '';
ALTER TABLE candidates ADD COLUMN digest_before TEXT NOT NULL DEFAULT '';
ALTER TABLE candidates ADD COLUMN digest_after TEXT NOT NULL DEFAULT '';
ALTER TABLE candidates ADD COLUMN widenings TEXT NOT NULL DEFAULT '';

-- Unlike made_for, this stays when the agent is deleted.
ALTER TABLE member_groups ADD COLUMN came_with_agent BIGINT NOT NULL DEFAULT 0;
UPDATE member_groups SET came_with_agent = 1 WHERE made_for IS NOT NULL;
