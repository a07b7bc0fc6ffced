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

-- A paused schedule does not fire. Those that exist already keep running.
ALTER TABLE deployments ADD COLUMN paused BIGINT NOT NULL DEFAULT 0;

-- What a tenant token reads. Tokens from before this column get the narrow view.
ALTER TABLE tenant_tokens ADD COLUMN tenant_view TEXT NOT NULL DEFAULT 'conversation';

-- A JSON object that says, for a kit's variables that serve MCP headers, whether machines get them.
ALTER TABLE kits ADD COLUMN in_machines TEXT NOT NULL DEFAULT '{}';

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

-- A session that parked before there were inboxes gets a firing that does nothing. Settling it freezes the evidence and lists the decision.
INSERT INTO firings (session_id, number, kind, actor, created_at, first_record, last_record, attempts, refusal, input)
  SELECT id, firings + 1, 'mark', 'upgrade', updated_at, -1, 0, 0, CAST('' AS BLOB), CAST('{}' AS BLOB) FROM sessions
  WHERE status = 'awaiting_decision' AND firings = settled AND due_at IS NOT NULL AND id NOT IN (SELECT session_id FROM open_decisions);
UPDATE sessions SET firings = firings + 1
  WHERE status = 'awaiting_decision' AND firings = settled AND due_at IS NOT NULL AND id NOT IN (SELECT session_id FROM open_decisions);
