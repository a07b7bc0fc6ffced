package httpapi

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

const (
	sharedMounts = "instructions: Work.\nmounts: { allow_always: [{ mount: ledger, access: read_write }, { mount: outbox, access: read_write }] }\n"
	sharing      = sharedMounts + "states:\n  only: { triggers: { manual: }, instructions: Work., tools: { allow: [append_file, archmax_workflow_line] } }\n"
	// addLine is a sub-workflow. It appends its line, or reads the file and writes it back.
	addLine = sharedMounts + `states:
  add: { type: code, script: scripts/add.js, triggers: { manual: { description: Adds a line., requires: [file, line, way] } }, tools: { allow: [append_file] } }
`
	addLineScript = `export default async function ({ variables }) {
  const { file: file_path, line, way } = variables;
  if (way === "append") { await tools.appendFile({ file_path, content: line + "\n" }); return; }
  for (;;) {
    const old = await tools.readFile({ file_path });
    try {
      await tools.writeFile({ file_path, content: (old.startsWith("Error: ") ? "" : old) + line + "\n" });
      return;
    } catch (refusal) {
      if (!refusal.message.includes("Read it")) throw refusal;
    }
  }
}`
)

// obeys calls the tool that the user's message names, with the arguments that follow, and then says what it returned.
func obeys(call modelCall) modelAnswer {
	for _, m := range slices.Backward(call.Messages) {
		text := fmt.Sprint(m.Content)
		if order, isOrder := strings.CutPrefix(text, "Call "); m.Role == "user" && isOrder {
			tool, args, _ := strings.Cut(strings.SplitN(order, "\n", 2)[0], " ")
			return modelAnswer{Tool: tool, Args: args}
		} else if m.Role == "tool" {
			return modelAnswer{Say: text}
		}
	}
	return modelAnswer{Say: "Nothing to do."}
}

// calls has a session call a tool, in a turn of its own, and checks the tool's answer.
func (u *user) calls(session, wanted, tool string, args ...any) {
	u.t.Helper()
	body := object("workflow", "work", "mode", "production", "sessionId", session, "message", "Call "+tool+" "+object(args...))
	if got := u.want(200, start, body).text("reply"); !strings.Contains(got, wanted) {
		u.t.Errorf("%s in %s: got %q, want %q", tool, session, got, wanted)
	}
}

// anotherNode is a second server on PostgreSQL. SQLite has only the first.
func (u *user) anotherNode() *user {
	if u.world.config.Database == "" {
		return u
	}
	return u.secondNode()
}

func sharingOnBoth(t *testing.T, test func(t *testing.T, owner *user)) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		owner := newWorld(t, database).withAgent()
		owner.want(200, "PUT "+ledger+"/rates.csv", "old")
		owner.save(mainEnv, "workflows/line/workflow.yaml", addLine, "workflows/line/scripts/add.js", addLineScript)
		test(t, owner)
	})
}

func (u *user) mountOutbox() {
	u.mountArchive()
	u.want(200, "PUT "+mainEnv+"/mounts/outbox", object("connection", "bucket", "prefix", u.get(mainEnv+"/mounts").text("items.0.prefix"), "readOnly", false))
}

func TestAWriteOverWhatAnotherSessionWroteIsRefusedInALaterTurnOnAnotherNode(t *testing.T) {
	sharingOnBoth(t, func(_ *testing.T, owner *user) {
		owner.mountOutbox()
		owner.runs(sharing, obeys)
		other := owner.anotherNode()
		const changed = "has changed since this session read it, so it was left alone. Read it again"
		for file, stored := range map[string]string{"ledger/new.txt": ledger + "/new.txt", "outbox/new.txt": mainEnv + "/mounts/outbox/files/new.txt"} {
			owner.calls("a", "does not exist", "read_file", "file_path", file)
			other.calls("b", "Successfully", "write_file", "file_path", file, "content", "b")
			other.calls("a", changed, "write_file", "file_path", file, "content", "a")
			owner.calls("a", "b", "read_file", "file_path", file)
			other.calls("a", "Successfully", "write_file", "file_path", file, "content", "b a")
			owner.calls("b", changed, "edit_file", "file_path", file, "old_string", "b", "new_string", "B")
			owner.calls("b", changed, "remove_file", "file_path", file)
			owner.calls("b", changed, "move_file", "source", file, "destination", "scratchpad/taken.txt")
			owner.calls("b", "Appended", "append_file", "file_path", file, "content", " b")
			owner.get(stored).equals("b a b")
			owner.calls("b", "b a b", "read_file", "file_path", file)
			owner.calls("b", "Moved", "move_file", "source", file, "destination", file+".done")
			owner.want(404, "GET "+stored)
		}

		owner.want(200, "PUT "+ledger+"/late.csv", "a person's")
		owner.calls("a", "after this session began", "write_file", "file_path", "ledger/late.csv", "content", "a")
		owner.calls("a", "Successfully", "write_file", "file_path", "ledger/rates.csv", "content", "a")
	})
}

// addLines has each node run a session that calls a sub-workflow for each line, and checks that none is lost.
func addLines(t *testing.T, owner *user, file, stored string, each int) {
	var running sync.WaitGroup
	for i, node := range []*user{owner, owner.anotherNode()} {
		running.Go(func() {
			code := fmt.Sprintf(`(await Promise.all(Array.from({ length: %d }, (_, n) =>
				tools.archmaxWorkflowLine({ file: %q, line: "%d." + n, way: n %% 4 ? "append" : "rewrite" })))).length + " added"`, each, file, i)
			node.calls(fmt.Sprint("batch", i), fmt.Sprint(each, " added"), "archmax_eval", "code", code)
		})
	}
	running.Wait()
	lines := strings.Fields(owner.get(stored).body)
	slices.Sort(lines)
	if distinct := len(slices.Compact(slices.Clone(lines))); len(lines) != 2*each || distinct != 2*each {
		t.Errorf("got %d lines, %d of them distinct, of %d", len(lines), distinct, 2*each)
	}
}

const patient = "settings: { timeoutMs: 300000 }\n"

func TestTwoHundredSubWorkflowsLoseNoLineOfAStorageFile(t *testing.T) {
	sharingOnBoth(t, func(t *testing.T, owner *user) {
		owner.save(mainEnv, "workflows/line/workflow.yaml", patient+addLine)
		owner.runs(patient+sharing, obeys)
		addLines(t, owner, "ledger/lines.txt", ledger+"/lines.txt", 100)
	})
}

func TestSubWorkflowsLoseNoLineOfAFileInABucket(t *testing.T) {
	sharingOnBoth(t, func(t *testing.T, owner *user) {
		owner.mountOutbox()
		owner.save(mainEnv, "workflows/line/workflow.yaml", patient+addLine)
		owner.runs(patient+sharing, obeys)
		addLines(t, owner, "outbox/lines.txt", mainEnv+"/mounts/outbox/files/lines.txt", 16)
	})
}
