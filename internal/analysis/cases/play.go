package cases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/ledger"
)

// maxSessionStem leaves room for a suffix within a session id's limit.
const maxSessionStem = 240

func (r *runner) run(ctx context.Context, c *testCase) Result {
	result := Result{ID: c.file, File: c.file, Records: []Record{}, Verdict: Verdict{Failures: []string{}}}
	if !c.malformed {
		result.ID, result.Title, result.Description, result.SkipReason = c.id, c.title, c.description, c.skip
	}
	if !c.malformed && c.skip == "" {
		result.SessionID = r.freshSession(ctx, c.file)
	}
	tell(r.options.OnCase, result)
	switch {
	case c.file == r.options.Acted:
		result.conclude(errCutOff)
	case c.malformed:
		result.conclude(c.problem())
	case c.skip != "":
		result.Verdict.Status = Skipped
	default:
		began := time.Now()
		unreached, err := r.play(ctx, c, &result)
		for i := unreached; i < len(c.steps); i++ {
			if c.steps[i].assert != nil {
				result.add(c, i, Record{Status: NotExecuted})
			}
		}
		result.Duration, result.Usage = time.Since(began), r.takeUsage()
		result.conclude(err)
	}
	return result
}

// freshSession names a case's session after its file. Two files can spell the
// same name, as a/b and a-b do, and then the later one gets a number.
func (r *runner) freshSession(ctx context.Context, file string) string {
	stem := fmt.Sprintf("test-default-test-run-%d-%s", r.started.UnixMilli(), strings.Map(func(char rune) rune {
		if strings.ContainsRune(`/\~`, char) || unicode.IsControl(char) {
			return '-'
		}
		return char
	}, file))
	stem = strings.ToValidUTF8(stem[:min(len(stem), maxSessionStem)], "")
	for n, id := 2, stem; ; n, id = n+1, fmt.Sprintf("%s-%d", stem, n) {
		if _, _, err := r.base.Store.Read(ctx, id); err != nil && !r.sessions[id] {
			r.sessions[id] = true
			return id
		}
	}
}

// play adds to the result's records, and gives the first step it did not reach.
func (r *runner) play(ctx context.Context, c *testCase, result *Result) (unreached int, err error) {
	limit := r.workflow.Tests.CaseTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the case ran out of time (tests.caseTimeoutMs is %d)", limit.Milliseconds()))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	guard := &toolGuard{file: c.file, allowed: c.realTools, admit: r.options.AdmitRealCall, stop: stop}
	defer func() { result.RefusedTools = guard.refusedTools() }()
	talk, recorded, err := r.open(ctx, stop, c, guard, result.SessionID)
	if err != nil {
		return 0, causeOr(ctx, err)
	}
	for i, step := range c.steps {
		var records []Record
		if step.act != nil {
			talk.outcome, err = step.act(ctx, talk)
			tell(r.options.OnAction, talk.outcome)
		} else {
			records = step.assert(ctx, talk)
			result.add(c, i, records...)
		}
		if err := causeOr(ctx, explain(err)); err != nil {
			return i + 1, fmt.Errorf("%s:%d: steps[%d].%s: %w", c.file, step.line, i, step.kind, err)
		}
		if step.structural && slices.ContainsFunc(records, func(r Record) bool { return r.Status == Failed }) {
			return i + 1, recorded.finish()
		}
	}
	return len(c.steps), recorded.finish()
}

// open readies a case's session for its first step.
func (r *runner) open(ctx context.Context, stop context.CancelCauseFunc, c *testCase, guard *toolGuard, sessionID string) (_ *conversation, _ caseRecording, err error) {
	if err := c.problem(); err != nil {
		return nil, caseRecording{}, err
	}
	setup := r.base
	setup.Store = ledger.Apart(setup.Store) // a case must neither use up a real total nor depend on one
	setup.Mocks, setup.PromptClock = c.engineMocks(ctx, stop), c.clock
	guard.cover(&setup)
	mounts, own, err := r.ownMounts()
	if mounts != nil {
		setup, err = setup.WithMounts(mounts)
	}
	if err != nil {
		return nil, caseRecording{}, err
	}
	talk := &conversation{testCase: c, sessionID: sessionID, guard: guard}
	recorded, err := r.attachRecording(&setup, c, stop)
	if err != nil {
		return nil, caseRecording{}, err
	}
	if talk.executor, err = setup.Load(ctx, r.workflow.Slug); err != nil {
		return nil, caseRecording{}, err
	}
	if r.judge != nil {
		talk.judge = new(*r.judge)
		talk.judge.model = recorded.wrap(r.judge.model, r.workflow.Tests.Judge.Model)
	}
	return talk, recorded, r.plant(ctx, setup, own, sessionID, c)
}

// causeOr gives the reason why the case was stopped, if it was, and otherwise err.
func causeOr(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// explain rewords what the engine says of a session that the author never named.
func explain(err error) error {
	if abort, ok := errors.AsType[*engine.AbortError](err); ok {
		return abort.Err
	}
	if errors.Is(err, session.ErrNotFound) {
		return errors.New("nothing is parked, since the session has not begun; start with a send")
	}
	return err
}

func (r *Result) add(c *testCase, index int, records ...Record) {
	step := c.steps[index]
	for _, record := range records {
		record.Kind, record.Step, record.Line, record.Threshold = cmp.Or(record.Kind, step.kind), index, step.line, step.threshold
		r.Records = append(r.Records, record)
	}
}
