package httpapi

import (
	"bufio"
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

type (
	modelCall   = testenv.ModelCall
	modelAnswer = testenv.ModelAnswer
)

const (
	sessionsOf = mainEnv + "/sessions"
	start      = "POST " + sessionsOf + "?wait=true"
	workFile   = "workflows/work/workflow.yaml"

	oneState = "instructions: Work.\nstates:\n  only: { triggers: { manual: }, instructions: Work., tools: { allow: [office__stamp, write_file, read_file, ls] }, mounts: { allow: [{ mount: ledger, access: read_write }, { mount: archive, access: read_write }, { mount: outbox, access: read_write }] } }\n"
	simple   = "instructions: Work.\nstates:\n  only: { triggers: { manual: }, instructions: Work. }\n"
	reviewed = `
instructions: Work.
states:
  review: { type: human, triggers: { manual: }, instructions: Pay it?, transitions: [{ to: pay, description: Yes }] }
  pay: { instructions: Pay the old way. }
`
)

func say(text string) func(modelCall) modelAnswer {
	return func(modelCall) modelAnswer { return modelAnswer{Say: text} }
}

// inOrder gives the answers of one conversation, and then what the tools returned.
func inOrder(answers ...modelAnswer) func(modelCall) modelAnswer {
	return func(call modelCall) modelAnswer {
		if n := call.Answers(); n < len(answers) {
			return answers[n]
		}
		return modelAnswer{Say: "Done. " + call.Text("tool")}
	}
}

// runs publishes the workflow work in main, on a scripted model that costs a dollar for a thousand tokens out.
func (u *user) runs(spec string, script func(modelCall) modelAnswer) string {
	endpoint := testenv.Model(u.world.t, script)
	u.want(200, "PUT "+mainEnv+"/connections/model", object("kind", "llm", "baseUrl", endpoint, "credential", "key", "maxOutputTokens", 50,
		"rates", map[string]any{"small": map[string]any{"input": 0, "output": 1000}}))
	u.want(200, "PUT "+mainEnv+"/credentials/key"+confirmed, secret(endpoint))
	u.want(200, profile, `{"model": {"connection": "model", "model": "small"}}`)
	return u.publish(mainEnv, workFile, spec)
}

func message(mode, id string, more ...any) string {
	return object(append([]any{"workflow", "work", "mode", mode, "sessionId", id, "message", "Go"}, more...)...)
}

// settled waits until the session has nothing more to do.
func (u *user) settled(id string) answer {
	u.t.Helper()
	u.get(sessionsOf + "/" + id + "/events?follow=false")
	return u.get(sessionsOf + "/" + id)
}

// ended waits through any park.
func (u *user) ended(id string) answer {
	u.t.Helper()
	u.get(sessionsOf + "/" + id + "/events")
	return u.get(sessionsOf + "/" + id)
}

// An eventStream is a session's events, read while it runs.
type eventStream struct {
	*bufio.Scanner
	t    reporter
	seen string
}

func (u *user) follow(id string) *eventStream {
	u.t.Helper()
	request, err := http.NewRequestWithContext(u.world.t.Context(), http.MethodGet, u.world.url+apiPrefix+sessionsOf+"/"+id+"/events", nil)
	check(u.t, err)
	request.Header.Set("Authorization", "Bearer "+u.key)
	response, err := http.DefaultClient.Do(request)
	check(u.t, err)
	u.world.t.Cleanup(func() { response.Body.Close() })
	return &eventStream{Scanner: bufio.NewScanner(response.Body), t: u.t}
}

func (s *eventStream) readUntil(phrase string) {
	s.t.Helper()
	for !strings.Contains(s.seen, phrase) {
		if !s.Scan() {
			s.t.Fatalf("the events ended without %q:\n%s", phrase, s.seen)
		}
		s.seen += s.Text() + "\n"
	}
}

// A barrier holds the model's calls until it is opened, or their sender leaves.
type barrier struct{ reached, opened chan struct{} }

func newBarrier() barrier { return barrier{make(chan struct{}, 1000), make(chan struct{})} }

func (g barrier) hold(call modelCall) {
	g.reached <- struct{}{}
	select {
	case <-g.opened:
	case <-call.Context().Done():
	}
}

func TestProductionKeepsItsVersionAndTestingReadsTheDraft(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		old := owner.runs(reviewed, func(call modelCall) modelAnswer {
			if call.Header.Get("Authorization") != "Bearer key-"+secretMark || call.Model != "small" || call.MaxTokens != 50 {
				t.Errorf("the model was called as %s, with %d", call.Model, call.MaxTokens)
			}
			return modelAnswer{Say: regexp.MustCompile(`the \w+ way`).FindString(call.Text("system"))}
		})
		owner.want(200, start, message("production", "p")).is("kind", "parked", "parkedChannel", "decision", "pending.state", "review")
		owner.want(200, start, message("testing", "t"))
		owner.save(mainEnv, workFile, strings.Replace(reviewed, "old", "draft", 1))
		owner.want(200, "POST "+sessionsOf+"/t/decide?wait=true", `{"to": "pay"}`).is("reply", "the draft way")

		current := owner.publish(mainEnv, workFile, strings.Replace(simple, "Work. }", "Work the new way. }", 1))
		owner.want(200, "POST "+sessionsOf+"/p/decide?wait=true", `{"to": "pay", "seq": 1}`).is("kind", "completed", "invocation", "decide", "reply", "the old way")
		owner.want(200, start, message("production", "p")).is("reply", "the old way")
		owner.want(200, start, message("production", "q")).is("reply", "the new way")
		owner.get(sessionsOf).is("items.*.sessionId+mode+status+commit", "q:production:completed:"+current+" t:testing:completed: p:production:completed:"+old)
		owner.get(sessionsOf+"?mode=testing&status=completed&workflow=work").is("items.*.sessionId", "t")

		owner.refused(409, "session.mismatch", start, message("testing", "p"))
		owner.refused(409, "session.mismatch", start, message("production", "p", "workflow", "announce"))
		owner.refused(422, "workflow.not_found", start, message("testing", "", "workflow", "none"))
		owner.refused(422, "trigger.not_found", start, message("testing", "", "trigger", "none"))
		owner.refused(422, "input.invalid", start, message("testing", "a~1"))
		owner.refused(422, "input.invalid", start, message("testing", "", "variables", map[string]int{"Not a name": 1}))
		owner.save(mainEnv, workFile, "states: 1")
		owner.refused(409, "workflow.invalid", start, message("testing", "")).has(workFile)
	})
}

func TestWhatAnEnvironmentNeedsToRun(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.publish(mainEnv, workFile, simple)
		owner.want(200, start, message("production", "")).is("kind", "failed").has("no model is configured")
		owner.want(201, newEnvironment, `{"name": "staging"}`)
		owner.save(staging, workFile, simple)
		owner.refused(409, "environment.unpublished", "POST "+staging+"/sessions", message("production", ""))
		owner.get(staging+"/sessions").is("items", "")

		owner.runs(strings.Replace(simple, "Work. }", "Work., tools: { allow: [ls] } }", 1), func(modelCall) modelAnswer { return modelAnswer{Tool: "ls"} })
		owner.want(200, profile, `{"recursionLimit": 3}`)
		owner.want(200, start, message("production", "")).is("exit.code", "recursion-limit").has("3 steps")
		owner.want(200, "PUT "+mainEnv+"/credentials/key"+confirmed, secret("https://example.com"))
		owner.want(200, start, message("testing", "")).is("kind", "failed").has("is not sent to")
		owner.want(202, start, message("production", "")).has("postponed", "is not sent to")
	})
}

func TestADecisionIsTakenOnceOrRefusedAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const decide = "POST " + sessionsOf + "/s/decide"
		owner.runs(reviewed, say("Ready."))
		owner.want(200, start, message("production", "s"))
		owner.refused(409, "session.refused", decide, `{"to": "elsewhere"}`).has("'pay'")
		owner.refused(409, "session.refused", decide, `{"to": "pay", "seq": 2}`)
		owner.refused(409, "session.refused", "POST "+sessionsOf+"/s/deliver", `{"trigger": "x"}`)
		owner.want(200, "POST "+sessionsOf+"/s/reply?wait=true", `{"message": "Why?"}`).is("reply", "Ready.", "status", "awaiting_decision")

		var accepted atomic.Int32
		var deciders sync.WaitGroup
		for range 6 {
			deciders.Go(func() {
				if owner.do(decide, `{"to": "pay"}`).status == 202 {
					accepted.Add(1)
				}
			})
		}
		deciders.Wait()
		if owner.ended("s").is("auditTrail.*.kind", "trigger human"); accepted.Load() != 1 {
			t.Errorf("%d were accepted", accepted.Load())
		}

		owner.save(mainEnv, workFile, strings.Replace(reviewed, "old", "new", 1))
		replayed := owner.want(200, "POST "+sessionsOf+"/s/replay?wait=true").is("kind", "completed").has("Why?").text("sessionId")
		owner.get(sessionsOf+"/"+replayed).is("mode", "testing", "auditTrail.*.kind", "trigger human")
	})
}

func TestFiringsQueueInOrderAndHappenOnce(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		g := newBarrier()
		owner.runs(simple, func(call modelCall) modelAnswer {
			g.hold(call)
			return modelAnswer{Say: strings.ReplaceAll(call.Text("user"), "\n", " ")}
		})
		const queue = "POST " + sessionsOf
		var repeats sync.WaitGroup
		for range 4 {
			repeats.Go(func() {
				owner.want(202, queue, message("testing", "", "message", "once"), "Idempotency-Key", "k").is("firing", "1")
			})
		}
		repeats.Wait()
		owner.want(202, queue, message("production", "", "message", "once"), "Idempotency-Key", "k")
		owner.get(sessionsOf).is("items.*.mode+status", "production:running testing:running")

		for i := range 3 {
			owner.want(202, queue, message("testing", "s", "message", fmt.Sprint(i)), "Idempotency-Key", fmt.Sprint(i))
		}
		owner.get(sessionsOf+"/s").is("queued", "3")
		close(g.opened)
		owner.want(200, start, message("testing", "s", "message", "3")).is("reply", "0 1 2 3")
		owner.want(200, start, message("testing", "s", "message", "ignored"), "Idempotency-Key", "1").is("reply", "0 1", "messages.*.role", "user assistant user assistant")
	})
}

func TestCancelAndDelete(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		g := newBarrier()
		owner.runs(simple, func(call modelCall) modelAnswer {
			if call.Text("user") != "Park" {
				g.hold(call)
			}
			return modelAnswer{Tool: "archmax_wait", Args: `{"reason": "Post", "message": "Waiting."}`}
		})
		// The cancel comes through a node that does not run the session.
		other := owner.secondNode()
		for id, through := range map[string]*user{"here": owner, "there": other} {
			owner.want(202, "POST "+sessionsOf, message("production", id))
			<-g.reached
			owner.want(202, "POST "+sessionsOf, message("production", id, "message", "Never"))
			through.want(200, "POST "+sessionsOf+"/"+id+"/cancel?wait=true").is("status", "failed", "exit.code", "turn-cancelled").has("!Never")
			owner.refused(409, "session.refused", "POST "+sessionsOf+"/"+id+"/cancel")
		}
		owner.want(200, start, message("production", "parked", "message", "Park")).is("status", "awaiting_input")
		owner.want(200, "POST "+sessionsOf+"/parked/cancel?wait=true").is("exit.code", "turn-cancelled")

		owner.want(202, "POST "+sessionsOf, message("production", "doomed"))
		<-g.reached
		for _, id := range []string{"doomed", "here", "there", "parked"} {
			other.want(204, "DELETE "+sessionsOf+"/"+id)
		}
		owner.world.restart() // which waits for the run to stop
		for _, table := range []string{"sessions", "session_records", "session_events", "firings"} {
			if owner.world.count(table) > 0 {
				t.Errorf("%s has rows", table)
			}
		}
	})
}

func (u *user) secondNode() *user {
	first := u.world
	return newWorld(first.t, first.config.Database, func(w *world) {
		w.config.Data, w.config.Blobs, w.config.Now = first.config.Data, first.config.Blobs, first.config.Now
	}).user(u.key)
}

func TestATimerIsDeliveredOnceAndOnlyToItsOwnPark(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		wait := func(until string) modelAnswer {
			return modelAnswer{Tool: "archmax_wait", Args: `{"reason": "Post", "message": "Waiting.", "until": "` + until + `"}`}
		}
		owner.runs(simple, func(call modelCall) modelAnswer {
			if waits := strings.Count(call.Text("tool"), "[event]"); waits < 2 {
				return wait([]string{"1h", "3h"}[waits])
			}
			return modelAnswer{Say: "Done."}
		})
		owner.want(200, start, message("production", "s")).is("status", "awaiting_input")
		owner.want(200, "POST "+sessionsOf+"/s/deliver?wait=true", `{"trigger": "post", "variables": {"big": 9007199254740993}}`).has(`"value":9007199254740993`)
		owner.world.pass(2 * time.Hour)
		owner.world.restart()
		owner.settled("s").is("status", "awaiting_input")
		owner.secondNode()
		owner.world.pass(2 * time.Hour)
		owner.ended("s").is("status", "completed", "auditTrail.*.reason", "manual post timer")
	})
}

func withFile(fields map[string]string, variable, name, content string) (body, contentType string) {
	var text bytes.Buffer
	form := multipart.NewWriter(&text)
	for key, value := range fields {
		_ = form.WriteField(key, value)
	}
	file, _ := form.CreateFormFile(variable, name)
	fmt.Fprint(file, content)
	form.Close()
	return text.String(), form.FormDataContentType()
}

func TestToolsStorageMountsAndFilesResolveThroughTheEnvironment(t *testing.T) {
	onBothSizes(t, func(t *testing.T, owner *user) {
		tools := testenv.Tools(t, func(header http.Header, _ string) string {
			return fmt.Sprint("keyed ", strings.HasSuffix(header.Get("Authorization"), secretMark))
		})
		owner.mountArchive()
		owner.want(200, "PUT "+mainEnv+"/mounts/outbox", object("connection", "bucket", "prefix", owner.get(mainEnv+"/mounts").text("items.0.prefix"), "readOnly", false))
		owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", tools, "credential", "office"))
		owner.want(200, "PUT "+mainEnv+"/credentials/office", secret(tools))
		owner.want(200, "PUT "+ledger+"/rates.csv", "from Storage")
		read := func(path string) modelAnswer { return modelAnswer{Tool: "read_file", Args: object("file_path", path)} }
		write := func(path string) modelAnswer {
			return modelAnswer{Tool: "write_file", Args: object("file_path", path, "content", "written")}
		}
		owner.runs(oneState, inOrder(modelAnswer{Tool: "office__stamp"}, read("ledger/rates.csv"), read("archive/b c/d.txt"), read("scratchpad/attachments/bill.txt"),
			write("ledger/out/a.txt"), write("scratchpad/a.txt"), write("archive/a.txt"), write("outbox/new.txt"), modelAnswer{Tool: "ls", Args: `{"path": "archive"}`}))
		owner.fork("staging", "main")

		body, contentType := withFile(map[string]string{"workflow": "work", "mode": "production", "sessionId": "s", "message": "Go", "variables": `{"n": 1}`}, "bill", "bill.txt", "attached")
		owner.want(200, "POST "+staging+"/sessions?wait=true", body, "Content-Type", contentType).
			is("kind", "completed", "variables.bill.value", "scratchpad/attachments/bill.txt", "variables.n.value", "1").
			has("keyed true", "from Storage", "at in/b c/d.txt", "attached", "'archive/a.txt': it is in a read-only mount", "e.txt")
		owner.get(staging + "/storage/ledger/out/a.txt").equals("written")
		owner.get(staging + "/mounts/archive/files/new.txt").equals("written")
		owner.get(ledger).is("items.*.path", "rates.csv")
		owner.get(staging+"/sessions/s/files").is("items.*.path", "scratchpad/a.txt scratchpad/attachments/bill.txt")
		owner.get(staging + "/sessions/s/files/scratchpad/a.txt").equals("written")
		owner.refused(422, "input.malformed", start, body[:len(body)-40], "Content-Type", contentType)

		if owner.want(204, "DELETE "+staging); owner.world.count("session_files") > 0 {
			t.Error("its sessions' files are left")
		}
	})
}

func TestEventsResumeAfterADroppedConnection(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		g := newBarrier()
		owner.runs(simple, func(call modelCall) modelAnswer { g.hold(call); return modelAnswer{Say: "Hello."} })
		owner.want(202, "POST "+sessionsOf, message("production", "s"))
		events := owner.follow("s")
		events.readUntil("state-enter") // while the model still thinks
		close(g.opened)
		events.readUntil(`"agent-text"`)
		if !strings.Contains(events.seen, "\n\ndata: {\"type\":\"agent-text-delta\"") {
			t.Errorf("a fragment comes without an id, before its text:\n%s", events.seen)
		}
		rest := owner.secondNode().want(200, "GET "+sessionsOf+"/s/events", "", "Last-Event-ID", "3").has("!state-enter", "!delta", `"firing-settled"`)
		if _, after, _ := strings.Cut(owner.get(sessionsOf+"/s/events").body, "\n\nid: 4\n"); rest.body != "id: 4\n"+after {
			t.Errorf("got %s", rest.body)
		}
	})
}

func TestTheEventOfAMessageNamesItsSender(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(reviewed, say("Ready."))
		owner.want(200, start, message("production", "s"))
		owner.invite("second@example.com", "operator").want(200, "POST "+sessionsOf+"/s/reply?wait=true", `{"message": "Why?"}`)
		events := owner.get(sessionsOf + "/s/events?follow=false").body
		var got []string
		for _, found := range regexp.MustCompile(`"type":"([^"]+)".*"actor":"([^"]+)"`).FindAllStringSubmatch(events, -1) {
			got = append(got, found[1]+" "+found[2])
		}
		if strings.Join(got, ", ") != "advance owner@example.com, park-message second@example.com" {
			t.Errorf("got %q in %s", got, events)
		}
	})
}

func TestAStoppingNodeHandsItsSessionsOn(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		var stamps atomic.Int32
		stamping, stopped := make(chan struct{}), make(chan struct{})
		tools := testenv.Tools(t, func(http.Header, string) string {
			stamps.Add(1)
			close(stamping)
			<-stopped
			return "stamped"
		})
		owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", tools))
		owner.runs(oneState, inOrder(modelAnswer{Tool: "office__stamp"}))
		owner.want(202, "POST "+sessionsOf, message("production", "s"), "Idempotency-Key", "k")
		<-stamping
		owner.world.beginStop()
		close(stopped)
		owner.world.stop()
		if owner.world.count("spend_calls") != 1 {
			t.Error("it went on past the step")
		}
		owner.world.start()
		if owner.want(200, start, message("production", "s"), "Idempotency-Key", "k").is("reply", "Done. stamped", "invocation", "turn"); stamps.Load() != 1 {
			t.Errorf("%d stamps", stamps.Load())
		}
	})
}

func TestASessionThatKeepsLosingItsNodeFails(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		g := newBarrier()
		owner.runs(simple, func(call modelCall) modelAnswer { g.hold(call); return modelAnswer{Say: "Late."} })
		owner.want(202, "POST "+sessionsOf, message("production", "s"))
		for range 4 { // the first try, and three recoveries
			<-g.reached
			owner.world.sql("UPDATE sessions SET node_id = 'a node that has died'")
		}
		owner.ended("s").is("status", "failed", "exit.code", "turn-interrupted").has("three times")
		owner.get(mainEnv+"/spend").is("items.*.calls+estimatedCalls", "4:4", "totalUsd", "0.2")
	})
}

func TestAProductionFiringOutlastsAToolServersOutage(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		tools := testenv.Tools(t, func(http.Header, string) string { return "stamped" })
		owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", tools, "credential", "office"))
		owner.runs(oneState, inOrder(modelAnswer{Tool: "office__stamp"}))
		why := owner.refused(409, "session.unavailable", start, message("testing", "t")).has("credential office").text("detail")
		owner.get(sessionsOf+"/t").is("status", "failed")

		owner.want(202, "POST "+sessionsOf, message("production", "p"))
		owner.until(sessionsOf+"/p", "postponed", why).is("status", "running")
		owner.want(200, "PUT "+mainEnv+"/credentials/office", secret(tools))
		owner.ended("p").is("status", "completed", "postponed", "").has("stamped")
	})
}

func TestAnAssistantChatsWithItsSkillsAndTools(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const helper = "/agents/helper/environments/main"
		owner.want(201, "POST /agents", `{"name": "Helper", "kind": "assistant"}`)
		owner.want(200, "PUT "+helper+"/connections/office", object("kind", "mcp", "url", testenv.Tools(t, func(http.Header, string) string { return "stamped" })))
		owner.want(200, "PUT "+helper+"/connections/model", llm(testenv.Model(t, inOrder(
			modelAnswer{Tool: "office__stamp"}, modelAnswer{Tool: "read_file", Args: `{"file_path": "skills/tone/SKILL.md"}`})), ""))
		owner.want(200, "PATCH "+helper+"/profile", `{"model": {"connection": "model", "model": "small"}}`)
		owner.publish(helper, "skills/tone/SKILL.md", "---\ndescription: How to talk\n---\nBe warm.")
		const chat = "POST " + helper + "/chat/chat?wait=true"
		id := owner.want(200, chat, `{"threadId": "a/b", "text": "Hi"}`).is("kind", "completed").has("stamped", "Be warm.").text("sessionId")
		owner.want(200, chat, `{"threadId": "a/b", "text": "Again"}`).is("sessionId", id, "variables.triggers.value.*.text", "Hi Again")
		owner.get(helper+"/triggers").is("items.*.workflow+id+status", "chat:chat:active")
	})
}

func TestAnEvaluationRunsTheDraftsCases(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const evaluate = "POST " + mainEnv + "/evaluations?wait=true"
		owner.runs(simple, say("Hello."))
		owner.want(201, evaluate, `{"workflow": "work"}`).is("status", "failed").has("No case was run")
		steps := "title: Greeting\ndescription: It greets.\nsteps:\n  - send: Hi\n  - reply: { includes: %s }\n"
		owner.save(mainEnv, "workflows/work/tests/good.test.yaml", fmt.Sprintf(steps, "Hello"), "workflows/work/tests/bad.test.yaml", fmt.Sprintf(steps, "Bye"))
		id := owner.want(201, evaluate, `{"workflow": "work"}`).is("status", "failed", "results.*.verdict.status", "failed passed").text("id")
		owner.want(201, evaluate, `{"workflow": "work", "filter": "good"}`).is("status", "passed")
		owner.want(204, "DELETE "+mainEnv+"/evaluations/"+id)
		owner.get(mainEnv+"/evaluations").is("items.*.status+passed", "passed:1 failed:0")
		owner.get(sessionsOf).is("items", "")
		owner.get(mainEnv+"/spend").is("items.*.key+calls", "work:3")
	})
}
