package httpapi

import (
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/archmax/archmax/examples"
	"github.com/archmax/archmax/internal/testenv"
)

// publishPayables sets up the example with so many invoices. The first has no order, and every tenth differs from its own.
func (u *user) publishPayables(invoices int) {
	list := excelize.NewFile()
	for n := 1; n <= invoices; n++ {
		order, total := fmt.Sprint("PO-", n), 100+n
		drawing := fmt.Sprintf("BT /F 12 Tf 72 700 Td 20 TL (Supplier: Mill %d) Tj T* (Order: %s) Tj T* (Total: %d.00) Tj ET", n, order, total)
		u.want(200, fmt.Sprintf("PUT %s/storage/invoices/%03d.pdf", mainEnv, n), testenv.DrawnPDF(drawing))
		if n%10 == 0 {
			total--
		}
		if n > 1 {
			check(u.t, list.SetSheetRow("Sheet1", fmt.Sprint("A", n), &[]any{order, fmt.Sprint("Mill ", n), total}))
		}
	}
	var sheet bytes.Buffer
	check(u.t, list.Write(&sheet))
	u.want(200, "PUT "+mainEnv+"/storage/orders/orders.xlsx", sheet.String())
	u.want(200, "PUT "+mainEnv+"/storage/payments/README.txt", "Payments")
	u.want(200, "PUT "+mainEnv+"/connections/model", `{"kind": "llm", "baseUrl": "script:replies.yaml"}`)
	u.want(200, profile, `{"model": {"connection": "model", "model": "any"}}`)
	names, err := fs.Glob(examples.FS, "payables/workflows/*/*.yaml")
	check(u.t, err)
	var files []string
	for _, name := range append(names, "payables/replies.yaml") {
		data, err := examples.FS.ReadFile(name)
		check(u.t, err)
		files = append(files, strings.TrimPrefix(name, "payables/"), string(data))
	}
	u.publish(mainEnv, files...)
}

// startedBy waits until the sessions that a session has started have ended or parked, and gives their ids, newest first.
func (u *user) startedBy(id string) []string {
	ids := strings.Fields(u.get(sessionsOf + "?limit=200&startedBy=" + id).text("items.*.sessionId"))
	for _, started := range ids {
		u.settled(started)
	}
	return ids
}

func TestANightlyBatchOfTwoHundredInvoicesLeavesIndependentApprovals(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.publishPayables(200)
	night := func(id string) answer {
		return owner.want(200, start, message("production", id, "workflow", "nightly"))
	}
	night("monday").is("reply", "Each new invoice has a session of its own.")
	ids := owner.startedBy("monday")
	owner.get(sessionsOf+"?workflow=nightly").is("items.*.children.total+open+failed", "200:179:1")
	if waiting := strings.Fields(owner.get("/inbox?limit=200").text("items.*.title")); len(waiting) != 179 {
		t.Errorf("the inbox has %d decisions", len(waiting))
	}

	owner.get(sessionsOf+"/"+ids[1]).is("startedBy.sessionId+key", "monday:invoices/199.pdf", "evidence.*.status", "frozen frozen")
	owner.get(sessionsOf+"/"+ids[1]+"/evidence/1/scratchpad/memo.md").has("Invoiced: 299.00 by Mill 199", "Ordered: 299 from Mill 199")
	owner.want(200, decide(ids[1]), pay).is("kind", "completed")
	owner.want(200, decide(ids[2]), `{"to": "query"}`).is("kind", "completed")
	owner.want(204, "DELETE "+sessionsOf+"/"+ids[1])
	night("tuesday").is("reply", "There are no new invoices.")
	owner.get(mainEnv + "/storage/payments/approved.csv").equals("invoices/199.pdf\n")
	owner.get(sessionsOf+"/monday").is("children.total+open+failed", "199:177:1")
}

const (
	itemFile = "workflows/item/workflow.yaml"
	starting = "instructions: Work.\nstates:\n  only: { triggers: { manual: }, instructions: Work., tools: { allow: [archmax_start_item, archmax_workflow_item] } }\n"
)

// starts has a session start item for a key, and checks whether that was new.
func (u *user) starts(mode, id, key string, isNew bool) {
	u.t.Helper()
	u.want(200, start, message(mode, id, "message", "Call archmax_start_item "+object("key", key))).has(fmt.Sprintf(`\"started\":%t`, isNew))
}

func TestAKeyIsUsedOnceInProductionAndApartInTesting(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.save(mainEnv, itemFile, simple)
		owner.runs(starting, obeys)
		var nights []func()
		for i, node := range []*user{owner, owner.anotherNode(), owner} {
			nights = append(nights, func() {
				node.want(200, start, message("production", fmt.Sprint("night", i), "message", `Call archmax_start_item {"key": "a"}`))
			})
		}
		race(nights...)
		owner.get(sessionsOf+"?workflow=item").is("items.*.mode", "production")

		owner.starts("testing", "trial", "a", true)
		owner.want(204, "DELETE "+sessionsOf+"/"+owner.startedBy("trial")[0])
		owner.starts("testing", "trial", "a", true)
		owner.startedBy("trial")

		// A session on the old version starts sessions on the old version.
		commit := owner.get(sessionsOf + "/night0").text("commit")
		owner.publish(mainEnv, itemFile, strings.ReplaceAll(simple, "Work.", "Help out."))
		owner.starts("production", "night0", "b", true)
		owner.get(sessionsOf+"/"+owner.startedBy("night0")[0]).is("commit", commit, "status", "completed")

		for _, replay := range []string{`{}`, `{"live": true}`} {
			before := owner.world.count("started_sessions")
			owner.want(200, "POST "+sessionsOf+"/night0/replay?wait=true", replay).is("kind", "completed").has(`\"started\":true`)
			if after := owner.world.count("started_sessions"); after != before {
				owner.t.Errorf("the replay %s started %d sessions", replay, after-before)
			}
		}
	})
}

func TestARenamedWorkflowKeepsItsKeys(t *testing.T) {
	t.Parallel()
	const pieceFile = "workflows/piece/workflow.yaml"
	owner := newWorld(t, "").withAgent()
	owner.save(mainEnv, itemFile, simple)
	owner.runs(starting, obeys)
	owner.starts("production", "monday", "a", true)
	owner.startedBy("monday")

	// The rename is noticed whether the old folder is still there or not.
	owner.save(mainEnv, pieceFile, simple, workFile, strings.ReplaceAll(starting, "_item", "_piece"))
	owner.refused(409, "release.breaks", "POST "+mainEnv+"/publish").has("start.renamed", "add originalSlug: item")
	owner.want(204, "DELETE "+mainEnv+"/files/"+itemFile)
	owner.refused(409, "release.breaks", "POST "+mainEnv+"/publish").has("start.renamed")

	owner.publish(mainEnv, pieceFile, "originalSlug: item\n"+simple)
	for key, isNew := range map[string]bool{"a": false, "b": true} {
		owner.want(200, start, message("production", key, "message", "Call archmax_start_piece "+object("key", key))).has(fmt.Sprintf(`\"started\":%t`, isNew))
	}
	owner.get(sessionsOf+"/"+owner.startedBy("b")[0]).is("workflow+status", "piece:completed")
}

func TestStartedSessionsShareTheirStartersSpendCap(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.save(mainEnv, itemFile, simple)
		owner.runs(starting, obeys)
		owner.starts("production", "s", "a", true)
		owner.startedBy("s")
		owner.get(mainEnv+"/spend").is("items.*.key+calls", "work:3")
		owner.get(sessionsOf+"?workflow=work").is("items.0.children.total+failed", "1:0", "items.0.children.usage.costUsd", "0.01")

		// A call reserves 5 cents and costs 1, so the started session's second turn would fit a cap of its own.
		id := owner.startedBy("s")[0]
		again := message("production", id, "workflow", "item")
		owner.want(200, capWork, `{"period": "session", "usd": 0.07}`)
		owner.want(200, start, again).is("status", "awaiting_input").has("The spend cap of work")
		owner.want(204, "DELETE "+mainEnv+"/spend-caps/work")
		owner.ended(id).is("status", "completed")

		owner.want(200, "PUT "+mainEnv+"/spend-caps/item", `{"period": "day", "usd": 0}`)
		owner.want(200, start, again).is("status", "awaiting_input").has("The spend cap of item")
	})
}

func TestSubWorkflowsThatAskAtOnceAreDecidedInAnyOrder(t *testing.T) {
	const asking = `instructions: Help out.
states:
  note: { type: code, script: scripts/note.js, triggers: { manual: { requires: [part] } }, transitions: [{ to: ask }] }
  ask: { type: human, instructions: Buy it?, evidence: [scratchpad/note.txt], timeout: { after: 1h, to: close },
    transitions: [{ to: pay, type: approve, description: Yes }, { to: close, type: reject, description: No }] }
  pay: { instructions: Pay. }
  close: { instructions: Close. }
`
	const note = `export default async function ({ variables }) {
  await tools.writeFile({ file_path: "scratchpad/note.txt", content: variables.part });
  await tools.archmaxAdvance({ to: "ask", reason: "Noted" });
}`
	const replies = `replies:
  - state: only
    after: user
    call: [{ archmax_workflow_item: { part: bolt } }, { archmax_workflow_item: { part: nut } }, { archmax_workflow_item: { part: pin } }, { archmax_workflow_item: { part: rod } }]
  - say: Done.
  - { purpose: reply, say: Waiting. }
`
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/connections/model", `{"kind": "llm", "baseUrl": "script:replies.yaml"}`)
		owner.want(200, profile, `{"model": {"connection": "model", "model": "any"}}`)
		owner.publish(mainEnv, workFile, starting, itemFile, asking, "workflows/item/scripts/note.js", note, "replies.yaml", replies)
		owner.want(200, start, message("production", "s")).is("pending.seq", "1", "otherDecisions.*.seq", "2 3 4")
		owner.get("/inbox").is("items.*.decision.seq+askedBy", "4:item: part rod 3:item: part pin 2:item: part nut 1:item: part bolt")
		owner.get(sessionsOf + "/s/evidence/3/scratchpad/note.txt").equals("pin")

		// The second answer need not wait until the session has followed the first.
		owner.want(202, "POST "+sessionsOf+"/s/decide", `{"to": "pay", "seq": 3}`)
		owner.want(200, decide("s"), `{"to": "close", "seq": 1}`).is("pending.seq", "2", "otherDecisions.*.seq", "4")
		owner.refused(409, "session.refused", decide("s"), `{"to": "pay", "seq": 3}`)
		owner.get("/inbox").is("items.*.decision.seq", "4 2")
		owner.get(sessionsOf+"/s~3").is("status+workflowState", "completed:pay")
		owner.get(sessionsOf+"/s~1").is("status+workflowState", "completed:close")

		owner.world.pass(2 * time.Hour)
		owner.ended("s").is("status", "completed", "children.total+open+failed", "4:0:0", "receipts.*.status", "taken taken taken taken")
		owner.hasInInbox("")
	})
}
