package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/script"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The verdicts of a hook.
const (
	VerdictOK      = "ok"
	VerdictCorrect = "correct"
	VerdictVeto    = "veto"
)

// A HookKind runs the hooks of a kind that the host adds. An error counts as a
// broken hook, which always blocks.
type HookKind func(context.Context, HookCall) (HookVerdict, error)

// A HookCall is what a hook is asked about. It must not be changed.
type HookCall struct {
	SessionID string `json:"-"`
	// Value is the string that the workflow gives the hook.
	Value string `json:"-"`
	// Messages is the transcript since the session entered its current state.
	Messages []session.Message `json:"-"`

	State string `json:"state"`
	// Phase is "before" or "after".
	Phase     string         `json:"phase"`
	Trigger   string         `json:"trigger"`
	Variables map[string]any `json:"variables"`
	// From, To and Reason are the advance that an after hook judges, if any.
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// A HookVerdict is a hook's answer. The zero value passes.
type HookVerdict struct {
	// Verdict is "ok", "correct" or "veto".
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
}

var defaultReasons = map[string]string{VerdictOK: VerdictOK, VerdictCorrect: "correction requested", VerdictVeto: "vetoed by hook"}

// checked fills in a blank reason, and reports whether the verdict is a known one.
func (v HookVerdict) checked() (HookVerdict, bool) {
	standard, known := defaultReasons[v.Verdict]
	if blank(v.Reason) {
		v.Reason = standard
	}
	return v, known
}

// runHook fails if the hook is broken.
func (r *run) runHook(ctx context.Context, p phase, index int) (HookVerdict, error) {
	s, hook := r.session, p.hooks()[index]
	asked := HookCall{
		SessionID: s.ID, Value: hook.Value, Messages: s.Messages[s.Visit.FirstMessage:],
		State: p.state.Slug, Phase: p.name, Trigger: s.Trigger, Variables: r.values(),
	}
	if p.advance != nil && p.name == afterPhase {
		asked.From, asked.To, asked.Reason = p.state.Slug, p.advance.text("to"), p.advance.text("reason")
	}
	switch hook.Kind {
	case workflow.ScriptHook:
		return r.runHookScript(ctx, p, asked)
	case workflow.RubricHook:
		return r.runRubric(ctx, p, index, asked.Messages)
	}
	kind := r.engine.config.HookKinds[hook.Kind]
	if kind == nil {
		return HookVerdict{}, fmt.Errorf("this host has no hooks of the kind '%s'", hook.Kind)
	}
	// The host's hook may change things, and may keep running past its timeout.
	if err := r.syncBeforeCall(ctx, &call{by: p.caller(hookRole), tool: &tool{changes: true}}); err != nil {
		return HookVerdict{}, err
	}
	asked.Messages = slices.Clone(asked.Messages)
	timed, cancel := context.WithTimeout(ctx, r.engine.config.ToolTimeout)
	defer cancel()
	verdict, err := await(timed, func() (HookVerdict, error) { return kind(timed, asked) })
	if err != nil || verdict == (HookVerdict{}) {
		return verdict, err
	}
	verdict, known := verdict.checked()
	if !known {
		return verdict, fmt.Errorf("%q is not a verdict", verdict.Verdict)
	}
	return verdict, nil
}

func (r *run) runHookScript(ctx context.Context, p phase, asked HookCall) (HookVerdict, error) {
	source, err := r.scripts[asked.Value]()
	if err != nil {
		return HookVerdict{}, err
	}
	messages := historyOf(asked.Messages)
	for i := range messages {
		if messages[i].ID != "" {
			messages[i].Text = "" // a hook that wants results asks toolCalls for them
		}
	}
	request := r.scriptRequest(ctx, script.Hook, p.caller(hookRole), asked.Value, source, struct {
		HookCall
		Messages []historyMessage `json:"messages"`
	}{asked, messages})
	request.ToolCalls = r.toolCallsFor
	request.Console = func(line string) {
		printed := p.event(EventHookOutput)
		printed.Phase, printed.Line = "", line
		r.emit(printed)
	}
	verdict, err := script.Run(ctx, request).Verdict()
	if err != nil || !verdict.Given {
		return HookVerdict{}, err
	}
	return HookVerdict{Verdict: verdict.Kind, Reason: verdict.Reason}, nil
}

// toolCallsFor answers a hook's toolCalls(filter).
func (r *run) toolCallsFor(filter map[string]any) (json.RawMessage, error) {
	var want struct {
		Name, State, Status string
		Visit               any
		Last                *int
	}
	if err := value.Unmarshal(value.JSON(filter), &want); err != nil {
		return nil, fmt.Errorf("name, state and status must be strings, and last a whole number: %w", err)
	}
	if want.Visit == "current" {
		want.Visit = r.session.Visit.Number
	}
	calls := slices.DeleteFunc(session.Calls(r.session.Messages), func(c session.Call) bool {
		return slices.Contains(workflow.ControlTools, c.Name) ||
			c.Name != cmp.Or(want.Name, c.Name) || c.State != cmp.Or(want.State, c.State) || c.Status != cmp.Or(want.Status, c.Status) ||
			want.Visit != nil && fmt.Sprint(want.Visit) != fmt.Sprint(c.Visit)
	})
	if want.Last != nil {
		calls = calls[max(0, len(calls)-max(0, *want.Last)):]
	}
	shown := make([]map[string]any, len(calls))
	for i, c := range calls {
		shown[i] = map[string]any{"id": c.ID, "name": c.Name, "args": c.Args, "result": c.Result, "status": c.Status, "state": c.State, "visit": c.Visit}
		if json.Valid([]byte(c.Result)) {
			shown[i]["result"] = json.RawMessage(c.Result)
		}
	}
	return value.JSON(shown), nil
}
