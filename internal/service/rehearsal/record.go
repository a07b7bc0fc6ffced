// Package rehearsal reruns a production session on a changed workflow without side effects. It answers outside calls
// with the recorded results, and compares the two runs.
package rehearsal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An Effect is a call of an outside tool, or a change to a file in a mount.
type Effect struct {
	Tool string         `json:"tool"`
	Args map[string]any `json:"args" doc:"Of a file tool, only the paths."`
}

func (e Effect) key() string { return e.Tool + string(value.JSON(e.Args)) }

type answer struct {
	text string
	// structured is what facts read in place of text, if anything.
	structured json.RawMessage
	failed     bool
	// partial means that only the start of the result was recorded.
	partial bool
	// call is the call's id in effect-unknown events, and unknown is true if there was such an event.
	call    string
	unknown bool
}

// A Record holds the outside calls of a session and its children, with their results. It is safe for concurrent use.
type Record struct {
	// Use is the word for this run in messages to the model: "rehearsal" or "replay".
	Use string
	// Tools are the host's tools. An event carries only a tool's name, so a tool counts as outside unless it is built in, or
	// is listed here and [Runs] allows it.
	Tools []engine.Tool
	// Mounts names the folders that outlast a session.
	Mounts []string
	// Reads has it also note the calls that only read a mount, each with all of its arguments.
	Reads bool
	// Whole looks up the full result of a call whose event was truncated. It may be nil.
	Whole func(sessionID, callID string) (string, bool)

	mu      sync.Mutex
	effects []Effect
	// pending has the calls without a result, by session and id.
	pending map[[2]string]Effect
	answers map[string][]answer
	// calls has the id of each effect, as effect-unknown events give it.
	calls       map[string]bool
	divergences []string
}

// Note adds an event to the record. Call it with each of the session's events, in order.
func (r *Record) Note(e engine.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == nil {
		r.pending, r.answers = map[[2]string]Effect{}, map[string][]answer{}
		r.calls = map[string]bool{}
	}
	id := [2]string{e.SessionID, e.CallID}
	switch called, known := r.pending[id]; {
	case e.Type == engine.EventToolCalled:
		if effect, is := r.effectOf(e); is && !known { // It is known if a crash has had it made again.
			r.effects, r.pending[id], r.calls[effectID(id)] = append(r.effects, effect), effect, true
		}
	case e.Type == engine.EventToolResult && known:
		got := answer{text: e.Output, structured: e.Structured, failed: e.Status != "ok", partial: e.Truncated, call: effectID(id)}
		if got.partial && r.Whole != nil {
			if text, found := r.Whole(e.SessionID, e.CallID); found {
				got.text, got.partial = text, false
			}
		}
		r.answers[called.key()] = append(r.answers[called.key()], got)
		delete(r.pending, id)
	case e.Type == engine.EventEffectUnknown:
		r.noteIfUnseen(e)
		for id, called := range r.pending {
			if effectID(id) == e.CallID { // a crash left it without a result
				r.answers[called.key()] = append(r.answers[called.key()], answer{text: e.Reason, call: e.CallID})
				delete(r.pending, id)
			}
		}
		for _, answers := range r.answers {
			if i := slices.IndexFunc(answers, func(a answer) bool { return a.call == e.CallID }); i >= 0 {
				answers[i].unknown = true
			}
		}
	}
}

// noteIfUnseen adds a call whose own event was not stored before the crash.
func (r *Record) noteIfUnseen(e engine.Event) {
	if effect, is := r.effectOf(e); is && !r.calls[e.CallID] {
		r.effects, r.calls[e.CallID] = append(r.effects, effect), true
		r.answers[effect.key()] = append(r.answers[effect.key()], answer{text: e.Reason, call: e.CallID})
	}
}

// closePending answers the calls that a crash left without a result, as the session was answered when it went on.
func (r *Record) closePending() {
	for id, called := range r.pending {
		if r.Whole == nil {
			return
		}
		if text, found := r.Whole(id[0], id[1]); found {
			r.answers[called.key()] = append(r.answers[called.key()], answer{text: text, failed: true, call: effectID(id)})
		}
		delete(r.pending, id)
	}
}

// effectID returns the id that the root session's effect-unknown events use for a call.
func effectID(id [2]string) string {
	if dispatch := session.DispatchID(id[0]); dispatch != "" {
		return dispatch + ":" + id[1]
	}
	return id[1]
}

// Runs reports whether a rehearsal really runs a tool. It does so only for tools that read the host's own data.
func Runs(tool engine.Tool) bool { return tool.ReadOnly && !tool.Outside }

func (r *Record) answersFor(tool string) bool {
	builtIn := strings.HasPrefix(tool, "archmax_") && !workflow.Starts(tool) || slices.Contains(workflow.DefaultTools, tool)
	return !builtIn && !slices.ContainsFunc(r.Tools, func(t engine.Tool) bool { return t.Name == tool && Runs(t) })
}

func (r *Record) effectOf(e engine.Event) (Effect, bool) {
	effect := Effect{e.Tool, map[string]any{}}
	if r.answersFor(e.Tool) {
		maps.Copy(effect.Args, e.Args)
		return effect, true
	}
	paths, inMounts := policy.Builtin(e.Tool).Paths, 0
	for _, arg := range paths {
		written, _ := e.Args[arg.Name].(string)
		path, _ := policy.Canonical(written)
		if slices.ContainsFunc(r.Mounts, func(mount string) bool { return policy.Within(path, mount) }) {
			if inMounts++; policy.Changes(arg.Access) {
				effect.Args[arg.Name] = path
			}
		}
	}
	if r.Reads {
		return Effect{e.Tool, e.Args}, inMounts > 0 && inMounts == len(paths)
	}
	return effect, len(effect.Args) > 0
}

// Answer returns the recorded result of the same call. Each result is used once.
func (r *Record) Answer(tool engine.Tool, made engine.ToolCall) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closePending()
	args, _ := value.Object(made.Args) // the engine wrote them
	call := Effect{tool.Name, map[string]any{}}
	maps.Copy(call.Args, args)
	left := r.answers[call.key()]
	if len(left) == 0 {
		r.divergences = append(r.divergences, "The record lacks "+call.String()+".")
		return "", fmt.Errorf("this is a %s, and the recorded session made no such call, so nothing was done", r.Use)
	}
	if r.answers[call.key()] = left[1:]; left[0].partial {
		r.divergences = append(r.divergences, "The record has only the first 4 KiB of what a script got from "+call.String()+".")
	}
	if left[0].unknown {
		return "", engine.UnknownEffect(strings.TrimPrefix(left[0].text, "Error: "))
	}
	if left[0].failed {
		return "", errors.New(strings.TrimPrefix(left[0].text, "Error: "))
	}
	engine.SetStructured(made, left[0].structured)
	return left[0].text, nil
}

// An Exchange is a call with its result.
type Exchange struct {
	Effect
	Result string
	Failed bool
}

// Answered lists the calls in order, with their results, and uses those up. It leaves out one whose result was recorded only in part.
func (r *Record) Answered() (all []Exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closePending()
	for _, call := range r.effects {
		left := r.answers[call.key()]
		if len(left) == 0 {
			continue
		}
		if r.answers[call.key()] = left[1:]; !left[0].partial {
			all = append(all, Exchange{call, cmp.Or(string(left[0].structured), left[0].text), left[0].failed || left[0].unknown})
		}
	}
	return all
}

// Skip drops the answers that an earlier run has already used.
func (r *Record) Skip(used *Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, left := range r.answers {
		r.answers[key] = left[min(len(left), len(used.answers[key])):]
	}
}

func (e Effect) String() string { return fmt.Sprintf("%s %.300s", e.Tool, value.JSON(e.Args)) }

// Diverge records another way in which the new run differed from the record.
func (r *Record) Diverge(how string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.divergences = append(r.divergences, how)
}
