package recording

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

var errEarlierPrompts = errors.New("the recording was made by an earlier release of archmax, which sent other prompts, so it has to be made again")

// A Player answers one case from its recording. It is safe for concurrent use.
type Player struct {
	tracks
	file *File
	// diverged hears of each difference.
	diverged func(error)
	dates    dates
}

// Play changes setup so that no model, connection or host tool is reached. The
// engine's clock starts where the recording's did, so a bound such as "today"
// still holds. A difference goes to diverged as well as to the engine, which
// may take a failed tool or rubric in its stride.
func Play(setup *assemble.Setup, f *File, diverged func(error)) *Player {
	p := &Player{file: f, diverged: diverged, dates: dates{today: time.Now().UTC().Format(time.DateOnly), recorded: f.RecordedAt.UTC().Format(time.DateOnly)}}
	p.pinClock(setup, f.RecordedAt)
	for _, recorded := range f.Sessions {
		p.of(recorded.Dispatch).thread = &thread{Dispatch: recorded.Dispatch, Requests: recorded.Requests, ToolCalls: slices.Clone(recorded.ToolCalls)}
	}
	now, started := setup.Now, setup.Now()
	setup.Now = func() time.Time { return f.RecordedAt.Add(now().Sub(started)) }
	setup.Models.Make = func(choice assemble.Choice) (model.Model, error) { return p.Model(nil, choice.Requested), nil }
	setup.ToolsFor, setup.Intercept = p.toolsFor, p.call
	return p
}

func (p *Player) toolsFor(_ context.Context, w *workflow.Workflow) (tools []engine.Tool, _ error) {
	for _, t := range p.file.Tools[w.Slug] {
		served := engine.Tool{
			Name: t.Name, Connection: t.Connection, Description: string(t.Description), Parameters: t.Parameters, ReadOnly: t.ReadOnly,
			Run: func(context.Context, engine.ToolCall) (string, error) { return "", errors.ErrUnsupported }, // call answers for it
		}
		for _, arg := range t.Paths {
			served.Paths = append(served.Paths, policy.PathArg(arg))
		}
		tools = append(tools, served)
	}
	return tools, nil
}

// Model stands in for the one that the workflow asks for by the requested id.
func (p *Player) Model(_ model.Model, requested string) model.Model {
	return funcModel{model.Info{InputWindow: p.file.InputWindows[requested]}, func(ctx context.Context, asked *model.Request) (*model.Response, error) {
		given, err := p.answer(session.DispatchID(engine.SessionOf(ctx)), asked, requested)
		switch {
		case err != nil:
			p.diverged(err)
			return nil, err
		case given.TimedOut:
			<-ctx.Done() // the state's budget runs out again, or else the case's
			return nil, ctx.Err()
		case given.Error != "":
			return nil, recordedError{given.Error, given.Overflow}
		}
		return given.response(), nil
	}}
}

type recordedError struct {
	text     string
	overflow bool
}

func (e recordedError) Error() string { return e.text }

func (e recordedError) Is(target error) bool { return e.overflow && target == model.ErrContextOverflow }

func (p *Player) answer(dispatch string, asked *model.Request, requested string) (answer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := p.of(dispatch)
	live := t.request(asked, requested)
	which := fmt.Sprintf("request %d%s (%s)", t.next+1, t.where(), live.origin())
	if t.next == len(t.Requests) {
		return answer{}, fmt.Errorf("%s is not in the recording", which)
	}
	e := t.Requests[t.next]
	recorded := t.conversations.expand(e)
	if difference := p.dates.firstDifference(recorded, live); difference != "" && p.file.Version < formatVersion {
		return answer{}, errEarlierPrompts
	} else if difference != "" {
		return answer{}, fmt.Errorf("%s differs from the recording in %s", which, difference)
	}
	t.conversations.remember(recorded, e.Answer, &t.masker)
	t.next++
	return e.Answer, nil
}

func (t *track) where() string {
	if t.Dispatch == "" {
		return ""
	}
	return " of sub-workflow " + t.Dispatch
}

// call gives each recorded result once, whatever the order of parallel calls.
func (p *Player) call(_ context.Context, tool engine.Tool, call engine.ToolCall, _ func() (string, error)) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := p.of(session.DispatchID(call.SessionID))
	args, err := string(value.Indented(t.args(call.Args))), error(nil)
	for i, recorded := range t.ToolCalls {
		if recorded.Tool != tool.Name || recorded.Connection != tool.Connection || recorded.ID != "" && recorded.ID != call.CallID {
			continue
		}
		difference := p.dates.differ("its arguments", string(value.Indented(recorded.Args)), args)
		if difference == "" {
			if t.ToolCalls = slices.Delete(t.ToolCalls, i, i+1); recorded.Unknown && recorded.Error != nil {
				return "", engine.UnknownEffect(string(*recorded.Error))
			} else if recorded.Error != nil {
				return "", errors.New(string(*recorded.Error))
			}
			engine.SetStructured(call, recorded.Structured)
			return string(recorded.Result), nil
		} else if err == nil {
			err = fmt.Errorf("a call%s to %s differs from the recording in %s", t.where(), tool.Name, difference)
		}
	}
	if err == nil {
		err = fmt.Errorf("a call%s to %s is not in the recording: %s", t.where(), tool.Name, around(string(call.Args), 0))
	}
	p.diverged(err)
	return "", err
}

// Unused counts the recorded requests and tool calls that were not made.
func (p *Player) Unused() (requests, calls int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.all {
		requests, calls = requests+len(t.Requests)-t.next, calls+len(t.ToolCalls)
	}
	return requests, calls
}
