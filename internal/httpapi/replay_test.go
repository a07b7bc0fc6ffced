package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A bank is an MCP server with the tool pay, which acts, and balance, which only reads.
type bank struct {
	url                       string
	payments, reads, requests atomic.Int64
}

func newBank(t testing.TB) *bank {
	b := &bank{}
	tools := mcp.NewServer(&mcp.Implementation{Name: "bank"}, nil)
	add := func(name string, readOnly bool, count *atomic.Int64) {
		tools.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type": "object"}`), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf("%s #%d", name, count.Add(1))}}}, nil
			})
	}
	add("pay", false, &b.payments)
	add("balance", true, &b.reads)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

// withBank connects main to a new bank, with a credential.
func (u *user) withBank() *bank {
	b := newBank(u.world.t)
	u.want(200, "PUT "+mainEnv+"/connections/bank", object("kind", "mcp", "url", b.url, "credential", "bank-key"))
	u.want(200, "PUT "+mainEnv+"/credentials/bank-key", secret(b.url))
	return b
}

func (b *bank) hasPaid(t testing.TB, want int64) {
	t.Helper()
	if got := b.payments.Load(); got != want {
		t.Errorf("the bank has made %d payments, want %d", got, want)
	}
}

// obedient makes the calls of the newest message that starts with "do ", such as `do ls {"path": "a"}; bank__pay`,
// and then says what they gave.
func obedient(call modelCall) modelAnswer {
	var orders, results []string
	for _, m := range call.Messages {
		text := fmt.Sprint(m.Content)
		if _, list, is := strings.Cut(text, "do "); is && m.Role == "user" && strings.Contains(list, ";") {
			orders, results = strings.Split(list[:strings.LastIndex(list, ";")], ";"), nil
		} else if m.Role == "tool" {
			results = append(results, text)
		}
	}
	if len(results) >= len(orders) {
		return modelAnswer{Say: "Got: " + strings.Join(results, " | ")}
	}
	tool, args, _ := strings.Cut(strings.TrimSpace(orders[len(results)]), " ")
	return modelAnswer{Tool: tool, Args: args}
}

func order(mode, id string, calls ...string) string {
	return message(mode, id, "message", "do "+strings.Join(calls, "; ")+";")
}

func writing(path, content string) string {
	return "write_file " + object("file_path", path, "content", content)
}

func reading(path string) string { return "read_file " + object("file_path", path) }

const teller = `
instructions: Work.
states:
  only:
    triggers: { manual: }
    instructions: Work.
    tools: { allow: [bank__pay, bank__balance, archmax_workflow_payer, write_file, read_file] }
    mounts: { allow: [{ mount: ledger, access: read_write }, { mount: archive, access: read_write }] }
`

const payer = "instructions: Work.\nstates:\n  only: { triggers: { manual: }, instructions: Pay at once., tools: { allow: [bank__pay] } }\n"

// obedientWithPayer also plays the sub-workflow payer.
func obedientWithPayer(call modelCall) modelAnswer {
	if strings.Contains(call.Text("system"), "Pay at once.") {
		return inOrder(modelAnswer{Tool: "bank__pay", Args: `{"by": "child"}`})(call)
	}
	return obedient(call)
}

func replayOf(id string) string { return "POST " + sessionsOf + "/" + id + "/replay?wait=true" }

func TestAReplayChangesNothingOutsideForAllItsLife(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		bank := owner.withBank()
		owner.want(200, "PUT "+mainEnv+"/storage/ledger")
		owner.save(mainEnv, "workflows/payer/workflow.yaml", payer)
		owner.runs(teller, obedientWithPayer)
		owner.want(200, start, order("production", "s", "bank__pay", writing("ledger/paid.txt", "once")))
		owner.want(200, start, order("production", "s", "bank__pay", "bank__balance", "archmax_workflow_payer")).has("pay #2", "balance #1", "pay #3")
		owner.want(204, "DELETE "+mainEnv+"/storage/ledger/paid.txt")

		// Equal calls get their answers in order, and a tool that only reads runs again.
		replay := owner.want(200, replayOf("s")).has("pay #2", "balance #2", "pay #3").text("sessionId")
		owner.get(sessionsOf+"/"+replay).is("mode", "testing", "replay.of+live", "s:false").has("pay #1")
		owner.want(200, replayOf(replay)).has("pay #2", "pay #3")

		owner.world.restart()
		owner.want(200, start, order("testing", replay, "bank__pay", reading("ledger/paid.txt"), writing("ledger/more.txt", "x"))).
			has("this is a replay, and the recorded session made no such call", "once", "Successfully wrote")
		bank.hasPaid(t, 3)
		owner.get(mainEnv+"/storage/ledger").is("items", "")
		owner.get(sessionsOf+"/"+replay+"/files").is("items", "")
	})
}

func TestDeletingASessionDeletesItsReplaysAndTheirs(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.paidAndThanked()
		owner.want(200, start, message("production", "other"))
		kept := owner.want(200, replayOf("other")).text("sessionId")
		replay := owner.want(200, replayOf("s")).text("sessionId")
		gone := []string{"s", replay, owner.want(200, replayOf(replay)).text("sessionId"), owner.want(200, replayOf("s"), `{"live": true}`).text("sessionId")}

		owner.want(204, "DELETE "+sessionsOf+"/s")
		for _, id := range gone {
			owner.want(404, "GET "+sessionsOf+"/"+id)
		}
		owner.get("/audit?action=session.delete").has(gone[1:]...)
		owner.want(204, "DELETE "+sessionsOf+"/"+kept)
		owner.get(sessionsOf+"?mode=production").is("items.*.sessionId", "other")
	})
}

// withWritableArchive gives main the remote mount archive, which sessions may change.
func (u *user) withWritableArchive() {
	u.mountArchive()
	u.want(200, "PUT "+mainEnv+"/mounts/archive", object("connection", "bucket", "prefix", u.get(mainEnv+"/mounts").text("items.0.prefix")))
}

const archiveAsItWas = "a.txt b c/d.txt e.txt"

func TestAReplayLeavesARemoteMountAndTheSandboxAlone(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.withBank()
	owner.withWritableArchive()
	owner.save(mainEnv, "workflows/payer/workflow.yaml", payer)
	owner.want(200, "PUT "+mainEnv+"/terminal", `{"network": "outbound"}`)
	owner.runs(strings.Replace(teller, "bank__pay,", "sandbox_exec,", 1), obedient)
	owner.want(200, start, order("production", "s", reading("archive/a.txt")))
	replay := owner.want(200, replayOf("s")).has("at in/a.txt").text("sessionId")
	owner.want(200, start, order("testing", replay, writing("archive/new.txt", "mine"), reading("archive/new.txt"))).has("Successfully wrote", "mine")
	owner.want(200, start, order("testing", replay, `sandbox_exec {"command": "true"}`)).has("this is a replay")
	owner.get(mainEnv+"/mounts/archive/files").is("items.*.path", archiveAsItWas)
}

const approvedPayment = `
instructions: Work.
states:
  review: { type: human, triggers: { manual: }, instructions: Pay it?, approvers: [owner@example.com], transitions: [{ to: pay, type: approve, description: Yes }] }
  pay: { instructions: Pay now., tools: { allow: [bank__pay] } }
`

// payOnce pays when it first can.
func payOnce(call modelCall) modelAnswer {
	got := call.Text("tool")
	if strings.Contains(call.Text("system"), "Pay now.") && !strings.Contains(got, "pay #") && !strings.Contains(got, "Error") {
		return modelAnswer{Tool: "bank__pay"}
	}
	return modelAnswer{Say: "Noted."}
}

// paidAndThanked gives the session s: a question while it was parked, the approval, the payment, and a last message.
func (u *user) paidAndThanked() *bank {
	bank := u.withBank()
	u.runs(approvedPayment, payOnce)
	u.want(200, start, message("production", "s")).is("kind", "parked")
	u.want(200, start, message("production", "s", "message", "How long?"))
	u.want(200, decide("s"), `{"to": "pay"}`).is("kind", "completed")
	u.want(200, start, message("production", "s", "message", "Thanks"))
	bank.hasPaid(u.world.t, 1)
	return bank
}

func TestAReplaysRepeatedDecisionsAreNobodysApproval(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		bank, operator := owner.paidAndThanked(), owner.invite("operator@example.com", "operator")
		replay := operator.want(200, replayOf("s")).is("kind", "completed").text("sessionId")
		operator.get(sessionsOf+"/"+replay).is("receipts", "").has("pay #1", "Thanks")
		owner.get(mainEnv+"/receipts").is("items.*.sessionId", "s")

		// One that stays parked asks nobody, and a decision in it still pays nothing.
		owner.want(200, start, message("production", "parked"))
		replay = owner.want(200, replayOf("parked")).is("kind", "parked").text("sessionId")
		owner.get("/inbox").is("items.*.sessionId", "parked")
		owner.want(200, decide(replay), `{"to": "pay"}`)
		bank.hasPaid(t, 1)
	})
}

func TestALiveReplayWaitsForANewDecisionAndThenGoesOn(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		bank, operator := owner.paidAndThanked(), owner.invite("operator@example.com", "operator")
		const live = `{"live": true}`
		replay := operator.want(200, replayOf("s"), live).is("kind", "parked").text("sessionId")
		operator.get(sessionsOf+"/"+replay).is("status", "awaiting_decision", "replay.of+live", "s:true", "receipts", "").has("How long?", "!Thanks")
		owner.get("/inbox").is("items.*.sessionId", replay)
		operator.refused(403, "decision.not_approver", decide(replay), `{"to": "pay"}`)
		bank.hasPaid(t, 1)

		owner.world.restart()
		owner.want(200, decide(replay), `{"to": "pay"}`)
		owner.ended(replay).is("receipts.*.member+status", "owner@example.com:taken").has("pay #2", "Thanks")
		owner.get("/audit?action=session.replay").has("operator@example.com")

		cancelled := owner.want(200, replayOf("s"), live).text("sessionId")
		owner.want(200, "POST "+sessionsOf+"/"+cancelled+"/cancel?wait=true")
		owner.settled(cancelled).is("status", "failed").has("!Thanks")

		// A draft that no longer asks loses no message either.
		owner.save(mainEnv, workFile, simple)
		owner.get(sessionsOf+"/"+owner.want(200, replayOf("s"), live).is("kind", "completed").text("sessionId")).has("How long?", "Thanks")
		bank.hasPaid(t, 2)
	})
}
