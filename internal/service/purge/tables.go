package purge

// A Table has rows that much may belong to.
type Table string

// The tables.
const (
	Agents       Table = "agents"
	Environments Table = "environments"
	Kits         Table = "kits"
	Folders      Table = "storage_folders"
	Sessions     Table = "sessions"
)

// A part is a table with rows that belong to another's by a column.
type part struct {
	table, column string
	// only starts a condition that leaves some rows out.
	only string
	// If the rows have parts of their own, they are taken atOnce at a time, in an order that an index has.
	parts         []part
	order, atOnce string
}

func by(column string, tables ...string) (all []part) {
	for _, table := range tables {
		all = append(all, part{table: table, column: column})
	}
	return all
}

var (
	ofSession = by("session_id", "session_records", "session_events", "session_files", "firings", "firing_blobs", "evidence", "replay_firings", "session_words")
	ofFolder  = by("folder_id", "storage_files")
)

// parts has what can grow without a limit. Foreign keys delete the rest along with the row.
var parts = map[Table][]part{
	// An agent's environments are deleted before it, one by one.
	Agents: by("agent_id", "git_objects", "commit_authors"),
	Environments: append([]part{
		// Those with work to do go first, so that no node goes on taking them up.
		{table: "sessions", column: "environment_id", only: "status = 'running' AND ", parts: ofSession, order: "id", atOnce: "100"},
		{table: "sessions", column: "environment_id", parts: ofSession, order: "id", atOnce: "100"},
		{table: "storage_folders", column: "environment_id", parts: ofFolder, order: "name", atOnce: "1"},
		{table: "bulk_actions", column: "environment_id", parts: by("action_id", "bulk_items"), order: "id", atOnce: "1"},
	}, by("environment_id", "index_queue", "session_days", "spend_calls", "spend_days", "tenant_spend", "totals", "reservations", "started_sessions", "receipts", "tenant_tokens", "workflow_specs", "versions", "candidates", "draft_files")...),
	Kits: append([]part{
		{table: "sandboxes", column: "kit_id", parts: by("sandbox_id", "session_layers", "snapshots"), order: "id", atOnce: "1"},
		{table: "knowledge_documents", column: "kit_id", parts: by("document_id", "knowledge_terms", "knowledge_passages", "knowledge_vectors"), order: "path", atOnce: "20"},
	}, by("folder_id", "knowledge_files")...),
	Folders:  ofFolder,
	Sessions: ofSession,
}
