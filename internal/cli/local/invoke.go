package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

// open loads a workflow, and sends its events to p.
func (w *workspace) open(ctx context.Context, slug string, p *progress) (*archmax.Agent, error) {
	config := w.config(slug)
	config.OnEvent = p.handle
	agent, err := archmax.New(ctx, config)
	if err == nil {
		p.announce = func(sessionID string) { w.header(agent.Info(), sessionID) }
	}
	return agent, err
}

// header prints the workflow, the model and the session id, which may be empty.
func (w *workspace) header(info archmax.AgentInfo, sessionID string) {
	if w.Banner {
		w.Err.Line(term.Dim("●─●─"), term.Yellow("◆"), term.Bold(" archmax "), term.Dim(command.Version()+"\n"))
	}
	model := term.Dim(" · " + info.Model)
	if info.Scripted {
		model = term.Yellow(" · scripted model")
	}
	w.Err.Paragraph(nil, term.Bold(cmp.Or(info.Title, info.Workflow)), model)
	if sessionID != "" {
		w.Err.Line(term.Dim("session "), term.Plain(sessionID))
	}
	w.Err.Line()
}

// invoke makes one call to an agent, and prints its progress and its outcome.
func (w *workspace) invoke(ctx context.Context, slug string, verbose bool, call func(*archmax.Agent) (*archmax.Outcome, error)) (err error) {
	p := newProgress(w.Err, verbose)
	agent, err := w.open(ctx, slug, p)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, agent.Close()) }()
	defer p.footer()
	outcome, err := call(agent)
	p.finish(outcome)
	if err != nil {
		return err
	}
	w.showReply(outcome)
	return cmp.Or(w.showOutcome(outcome), w.reportStarted(outcome.Started))
}

// sessionFlags belong to every command that takes a session further.
type sessionFlags struct {
	workflow string
	verbose  bool
}

func (w *workspace) addSessionFlags(cmd *cobra.Command) *sessionFlags {
	flags := &sessionFlags{}
	command.TextFlag(cmd, &flags.workflow, "workflow", "The workflow's `slug` (default: the one that the session ran)")
	verboseFlag(cmd, &flags.verbose)
	_ = cmd.RegisterFlagCompletionFunc("workflow", command.CompleteAny(w.workflowNames))
	return flags
}

// invokeSession is invoke for a session that must exist.
func (w *workspace) invokeSession(ctx context.Context, id string, flags *sessionFlags, call func(*archmax.Agent) (*archmax.Outcome, error)) error {
	slug, err := w.workflowOf(ctx, id, flags.workflow)
	if err != nil {
		return err
	}
	return w.invoke(ctx, slug, flags.verbose, call)
}

// workflowOf returns the workflow that a session ran. named can choose another only if that one is gone, as after a
// rename.
func (w *workspace) workflowOf(ctx context.Context, id, named string) (string, error) {
	slugs, err := w.workflows()
	if err == nil && named != "" {
		_, err = w.workflow(named)
	}
	if err != nil {
		return "", err
	}
	session, err := w.archive().Session(ctx, id)
	switch {
	case err != nil:
		return "", err
	case !slices.Contains(slugs, session.Workflow):
		return w.workflow(named)
	case named != "" && named != session.Workflow:
		return "", fmt.Errorf("session %q belongs to the workflow '%s', not '%s'", id, session.Workflow, named)
	}
	return session.Workflow, nil
}
