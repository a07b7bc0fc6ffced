package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
)

// open loads a workflow whose events go to a flow.
func (a *app) open(ctx context.Context, slug string, f *flow) (*archmax.Agent, error) {
	config := a.config(slug)
	config.OnEvent = f.handle
	agent, err := archmax.New(ctx, config)
	if err == nil {
		f.announce = func(sessionID string) { a.header(agent.Info(), sessionID) }
	}
	return agent, err
}

// header opens the narration. The session id may be empty.
func (a *app) header(info archmax.AgentInfo, sessionID string) {
	if a.banner {
		a.err.line(dim("●─●─"), yellow("◆"), bold(" archmax "), dim(version()+"\n"))
	}
	model := dim(" · " + info.Model)
	if info.Scripted {
		model = yellow(" · scripted model")
	}
	a.err.hang(nil, bold(cmp.Or(info.Title, info.Workflow)), model)
	if sessionID != "" {
		a.err.line(dim("session "), plain(sessionID))
	}
	a.err.line()
}

// invoke makes one call to an agent, narrates it and reports its outcome.
func (a *app) invoke(ctx context.Context, slug string, verbose bool, call func(*archmax.Agent) (*archmax.Outcome, error)) (err error) {
	f := newFlow(a.err, verbose)
	agent, err := a.open(ctx, slug, f)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, agent.Close()) }()
	defer f.footer()
	outcome, err := call(agent)
	f.finish(outcome)
	if err != nil {
		return err
	}
	a.showSaid(outcome)
	return a.showOutcome(outcome)
}

// sessionFlags belong to every command that takes a session further.
type sessionFlags struct {
	workflow string
	verbose  bool
}

func (a *app) addSessionFlags(cmd *cobra.Command) *sessionFlags {
	flags := &sessionFlags{}
	textFlag(cmd, &flags.workflow, "workflow", "The workflow's `slug` (default: the one that the session ran)")
	verboseFlag(cmd, &flags.verbose)
	_ = cmd.RegisterFlagCompletionFunc("workflow", anyArgument(a.workflowNames))
	return flags
}

// invokeSession is invoke for a session that must exist.
func (a *app) invokeSession(ctx context.Context, id string, flags *sessionFlags, call func(*archmax.Agent) (*archmax.Outcome, error)) error {
	slug, err := a.workflowOf(ctx, id, flags.workflow)
	if err != nil {
		return err
	}
	return a.invoke(ctx, slug, flags.verbose, call)
}

// workflowOf prefers the workflow that a session ran. Another can be named only
// once that one is gone, as after a rename.
func (a *app) workflowOf(ctx context.Context, id, named string) (string, error) {
	slugs, err := a.workflows()
	if err == nil && named != "" {
		_, err = a.workflow(named)
	}
	if err != nil {
		return "", err
	}
	session, err := a.archive().Session(ctx, id)
	switch {
	case err != nil:
		return "", err
	case !slices.Contains(slugs, session.Workflow):
		return a.workflow(named)
	case named != "" && named != session.Workflow:
		return "", fmt.Errorf("session %q belongs to the workflow '%s', not '%s'", id, session.Workflow, named)
	}
	return session.Workflow, nil
}

func (a *app) archive() *archmax.Archive { return archmax.OpenArchive(a.config("")) }
