package httpapi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/testenv"
)

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// preparing writes a memo, and then asks with it and with the evidence that is declared.
func preparing(declared string) string {
	return `
instructions: Work.
states:
  prepare: { triggers: { manual: }, instructions: Prepare., tools: { allow: [write_file] }, transitions: [{ to: review, description: Ready }] }
  review: { type: human, instructions: Pay it?, approvers: [owner@example.com], evidence: [` + declared + `], transitions: [{ to: pay, description: Yes }] }
  pay: { instructions: Pay., tools: { allow: [write_file] } }
`
}

func writeMemo(content string) modelAnswer {
	return modelAnswer{Tool: "write_file", Args: object("file_path", "scratchpad/memo.md", "content", content)}
}

var askForReview = modelAnswer{Tool: "archmax_advance", Args: `{"to": "review", "reason": "Ready.", "evidence": ["scratchpad/memo.md"]}`}

// prepared holds the agent's last words before the decision, which come after the park.
func prepared(lastWords barrier) func(modelCall) modelAnswer {
	script := inOrder(writeMemo("Pay 10"), askForReview, modelAnswer{Say: "Please look."}, writeMemo("Pay 1000"))
	return func(call modelCall) modelAnswer {
		if call.Answers() == 2 {
			lastWords.hold(call)
		}
		return script(call)
	}
}

func TestEvidenceIsFrozenAtThePark(t *testing.T) {
	onBothSizes(t, func(t *testing.T, owner *user) {
		const ledger, shown = "PUT " + mainEnv + "/storage/ledger/", sessionsOf + "/s/evidence/1/"
		lastWords := newBarrier()
		owner.runs(preparing("ledger/a.csv, ledger/none.csv, ledger/huge.bin, ledger/old, AGENTS.md"), prepared(lastWords))
		owner.want(200, ledger+"a.csv", "before")
		owner.want(200, ledger+"old/b.csv", "x")
		owner.want(200, ledger+"huge.bin", strings.Repeat("x", 25<<20+1))
		owner.want(202, "POST "+sessionsOf, message("production", "s"))
		<-lastWords.reached
		owner.want(200, ledger+"a.csv", "after")
		owner.refused(409, "session.refused", decide("s"), pay)
		close(lastWords.opened)

		owner.settled("s").is("evidence.*.status+late", "frozen: missing: too_large: unreadable: frozen: frozen:").has("25 MiB", "is a directory")
		owner.want(200, ledger+"none.csv", "too late")
		owner.want(200, "POST "+sessionsOf+"/s/reply?wait=true", `{"message": "Why?"}`)
		owner.get("/inbox").is("items.0.evidence.0.path+size+sha256", "ledger/a.csv:6:"+sum("before"))
		owner.get(sessionsOf+"/s/previews/1/ledger/a.csv").is("text", "before\n")
		owner.refused(409, "evidence.not_frozen", "GET "+shown+"ledger/none.csv")
		owner.refused(404, "evidence.not_found", "GET "+shown+"ledger/old/b.csv")
		owner.refused(422, "input.invalid", "GET "+sessionsOf+"/s/evidence/first/ledger/a.csv")
		owner.want(200, decide("s"), pay)
		owner.get(receipts).is("items.0.evidence.0.sha256", sum("before"), "items.0.evidence.1.status", "missing", "items.0.evidence.5.sha256", sum("Pay 10"))

		collect := func() {
			for range 2 {
				check(t, owner.world.app.CleanUp(context.Background()))
				owner.world.pass(25 * time.Hour)
			}
		}
		collect()
		owner.get(shown + "ledger/a.csv").equals("before")
		owner.get(shown + "scratchpad/memo.md").equals("Pay 10")
		owner.want(204, "DELETE "+sessionsOf+"/s")
		collect()
		owner.want(404, "GET "+shown+"ledger/a.csv")
		owner.get(receipts).is("items.0.evidence.0.sha256", sum("before"))
		if left := owner.world.count("blobs WHERE hash = '" + sum("before") + "'"); left > 0 {
			t.Error("the copy outlived its session")
		}
	})
}

func TestEvidenceInARemoteMountIsFrozen(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	endpoint := owner.mountArchive()
	owner.runs(asking("evidence: [archive/a.txt, archive/none.txt],"), say("Look."))
	owner.want(200, start, message("production", "s"))
	bucket, err := blob.OpenBucket(blob.BucketAddress{Endpoint: endpoint, Name: testenv.S3Bucket, Prefix: owner.get(mainEnv + "/mounts").text("items.0.prefix")})
	check(t, err)
	check(t, bucket.Put(context.Background(), "a.txt", strings.NewReader("after"), -1))
	owner.get(mainEnv + "/mounts/archive/files/a.txt").equals("after")
	owner.get(sessionsOf + "/s/evidence/1/archive/a.txt").equals("at in/a.txt")

	owner.want(204, "DELETE "+mainEnv+"/credentials/bucket-keys"+confirmed)
	owner.want(200, start, message("production", "t"))
	owner.get(sessionsOf+"/s").is("evidence.*.status", "frozen missing")
	owner.get(sessionsOf+"/t").is("evidence.*.status", "unreadable unreadable")
}

func TestAnotherNodeFreezesWhatADeadOneDidNot(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const ledger = "PUT " + mainEnv + "/storage/ledger/"
		lastWords := newBarrier()
		owner.runs(preparing("ledger/a.csv, ledger/b.csv"), prepared(lastWords))
		owner.want(200, ledger+"a.csv", "before")
		owner.want(200, ledger+"b.csv", "before")
		owner.want(202, "POST "+sessionsOf, message("production", "s"))
		<-lastWords.reached
		// This is what a node leaves that dies when it has frozen only the first file.
		owner.world.sql("DELETE FROM evidence WHERE path = 'ledger/b.csv'")
		owner.world.pass(time.Second)
		owner.want(200, ledger+"a.csv", "after")
		owner.want(200, ledger+"b.csv", "after")
		owner.world.sql("UPDATE sessions SET node_id = 'dead', fence = fence + 1")

		owner.settled("s").is("evidence.*.sha256+late", sum("before")+": "+sum("after")+":true "+sum("Pay 10")+":")
		owner.get("/inbox").is("items.*.sessionId", "s")
	})
}

func TestASubWorkflowsDecisionKeepsItsApproversAndFiles(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		calling := func(child string) string {
			return "instructions: Call " + child + ".\nstates:\n  only: { triggers: { manual: }, instructions: Work., tools: { allow: [write_file, archmax_workflow_" + child + "] } }\n"
		}
		owner.save(mainEnv, "workflows/middle/workflow.yaml", calling("leaf"), "workflows/leaf/workflow.yaml", preparing(""))
		owner.runs(calling("middle"), func(call modelCall) modelAnswer {
			for _, child := range []string{"middle", "leaf"} {
				if strings.Contains(call.Text("system"), "Call "+child+".") {
					return inOrder(writeMemo("A caller's"), modelAnswer{Tool: "archmax_workflow_" + child})(call)
				}
			}
			return inOrder(writeMemo("The leaf's"), askForReview)(call)
		})
		outsider := owner.colleague("outsider", "operator")
		outsider.want(200, start, message("production", "s")).is("pending.state", "review")
		outsider.get(sessionsOf + "/s/evidence/1/scratchpad/memo.md").equals("The leaf's")
		outsider.refused(403, "decision.not_approver", decide("s"), pay)
		outsider.want(404, decide("s~1~1"), pay)
		owner.get(sessionsOf+"/s~1~1").is("status", "awaiting_decision", "mayDecide", "false")
		owner.want(200, decide("s"), pay).is("kind", "completed")
		owner.get(receipts).is("items.*.state+status", "review:taken", "items.0.evidence.*.sha256", sum("The leaf's"))
	})
}
