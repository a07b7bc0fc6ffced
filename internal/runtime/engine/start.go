package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	// keyArg is the argument of a start, and the variable of the started session, that holds the key.
	keyArg      = "key"
	maxKeyChars = maxTitleChars
	// maxStarts bounds the sessions that one turn starts, with those of its sub-workflows.
	maxStarts = 10_000
	// maxOriginBytes bounds what each of them is given a copy of.
	maxOriginBytes = 1 << 20
)

// A Start asks for a session that runs by itself.
type Start struct {
	Workflow string
	// LastingSlug is the name that the workflow's used keys are stored under.
	LastingSlug string
	// Firing is its first message. It names no session.
	Firing Firing
	Origin *session.Origin
}

// Started is the answer to a Start.
type Started struct {
	SessionID string `json:"sessionId"`
	// New is false if the key had its session already.
	New bool `json:"started"`
	// Own means that the session is this starter's, also if an earlier call started it.
	Own bool `json:"-"`
}

// A Launcher durably stores the session of a Start, unless the workflow has one for the key, and sees to it that the
// session runs. It is called concurrently.
type Launcher func(context.Context, Start) (Started, error)

// SendStarted is Send for the first message of a session that a Launcher has stored.
func (x *Executor) SendStarted(ctx context.Context, firing Firing, origin *session.Origin) (*Outcome, error) {
	if err := firing.normalize(); err != nil {
		return nil, err
	}
	return x.invoke(ctx, firing.SessionID, func(ctx context.Context, r *run) error { return r.openStarted(ctx, firing, origin) })
}

func (r *run) openStarted(ctx context.Context, firing Firing, origin *session.Origin) error {
	if r.session.Origin == nil {
		r.newOrigin = origin
		if err := r.inherit(origin); err != nil {
			return err
		}
	}
	return r.openTurn(ctx, firing)
}

func (d *delegate) startSpec(name, about string) *model.Tool {
	takes := d.manual.Requires
	if _, declared := takes.Param(keyArg); !declared {
		key := workflow.Param{Name: keyArg, Type: "string", Description: "Names the piece of work, such as an invoice's number. Always use the same key for the same work."}
		takes = append(workflow.Signature{key}, takes...)
	}
	return &model.Tool{Name: name, Parameters: takes.Schema(), Description: paragraphs(
		d.manual.Description,
		"Starts "+about+" in a session that runs by itself, and sees only the arguments you give it. You are not told how it ends. "+
			"A key that has been used before starts nothing.",
		section("It takes", paramLines(takes)...),
	)}
}

func keyOf(args map[string]any) (string, bool) {
	text, scalar := value.Text(args[keyArg])
	key, fits := oneLine(text, maxKeyChars)
	return key, args[keyArg] != nil && scalar && fits
}

// checkStart says why a call must not start a session, beyond what holds for a sub-workflow too.
func (r *run) checkStart(c *call) (kind, problem string) {
	root := r.root()
	root.mu.Lock()
	defer root.mu.Unlock()
	switch _, ok := keyOf(c.args); {
	case !ok:
		return "invalid-param", fmt.Sprintf("'%s' must be one line of 1 to %d characters", keyArg, maxKeyChars)
	case root.session.StartsInTurn >= maxStarts:
		return "too-many", fmt.Sprintf("one turn starts at most %d sessions", maxStarts)
	case len(root.session.Effects.Closed) > 0: // the started session could make that call again
		return "unknown-effect", fmt.Sprintf("an earlier call of %s may have taken effect", root.session.Effects.Closed[0].Tool)
	}
	return "", ""
}

func runStart(ctx context.Context, r *run, c *call) result {
	tool := Tool{Name: c.tool.Name, Idempotent: true}
	toolCall := ToolCall{SessionID: r.session.ID, CallID: c.id, State: c.by.state.Slug, Args: value.JSON(c.args)}
	text, err := r.engine.config.Intercept(ctx, tool, toolCall, func() (string, error) {
		started, err := r.launch(ctx, c)
		return string(value.JSON(started)), err
	})
	switch {
	case err == nil:
		return succeeded(text)
	case mustWait(err):
		return waiting(err)
	}
	return failed("Error: the workflow '%s' was not started: %s.", c.tool.delegate.slug, strings.TrimSuffix(err.Error(), "."))
}

func (r *run) launch(ctx context.Context, c *call) (Started, error) {
	d, root := c.tool.delegate, r.root()
	key, _ := keyOf(c.args)
	origin := r.originOf(c, key)
	if len(value.JSON(origin)) > maxOriginBytes {
		return Started{}, errors.New("the variables and facts that this workflow's denials and invariants read are larger than the limit of 1 MiB")
	}
	firing, closeFiles, err := r.firingFor(d, c.args)
	if err != nil {
		return Started{}, err
	}
	defer closeFiles()
	firing.Message = openingText("Another workflow has started this session. Begin the work.", firing.Variables, firing.Files...)
	firing.By = root.session.Requester
	if firing.Variables[workflow.TitleVariable] == nil {
		firing.Variables[workflow.TitleVariable] = key
	}

	launch := r.engine.config.Launch
	if r.engine.config.StartHere {
		launch = root.launchHere
	} else if launch == nil {
		launch = pretendToLaunch
	}
	started, err := launch(ctx, Start{Workflow: d.slug, LastingSlug: d.workflow.LastingSlug(), Firing: firing, Origin: origin})
	switch {
	case err != nil:
		return started, err
	case !started.Own:
		r.undoRecords(ctx, c) // last night's work does not use up tonight's limits
	case !root.hasStarted(started.SessionID):
		started.New, err = true, root.commit(ctx, change{entries: []session.Entry{{Start: started.SessionID}}}) // perhaps before a crash
	}
	return started, err
}

func (r *run) hasStarted(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.session.Starts, id)
}

// pretendToLaunch answers as if no other session had used the key, and starts nothing.
func pretendToLaunch(_ context.Context, s Start) (Started, error) {
	return Started{SessionID: session.StartedID(s.LastingSlug, s.Origin.Key), Own: true}, nil
}
