package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
)

func (w *workspace) chatCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chat <workflow> [options]",
		Short: "Hold a conversation, and decide in place",
		Long: "Hold a conversation in one session, with the agent's text streamed as it is written. " +
			"At a human state, a choice's number takes it and any other text is a question. Ctrl-D leaves, and the session stays.",
		Example:           "archmax chat announce\narchmax chat invoices --session inv-1042",
		GroupID:           command.GroupRun,
		Args:              command.Args("[workflow]"),
		ValidArgsFunction: command.CompleteFirst(w.workflowNames),
	}
	flags := w.addFiringFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		c := &chat{workspace: w, progress: newProgress(w.Err, flags.verbose), input: newInput(w.Err)}
		c.progress.textStream = &textStream{screen: w.Out}
		slug, err := w.workflow(command.FirstArg(args))
		if err != nil {
			return err
		}
		if c.firing, err = flags.firing(); err != nil {
			return err
		}
		if c.agent, err = w.open(cmd.Context(), slug, c.progress); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.agent.Close()) }()
		return c.converse(cmd.Context())
	}
	return cmd
}

// A chat is one conversation.
type chat struct {
	*workspace
	agent    *archmax.Agent
	progress *progress
	input    *input
	// firing is what the next message is sent with.
	firing archmax.Firing
	// decision is the pending one, if any.
	decision *archmax.Decision
	// stored is set once the session exists.
	stored bool
}

// converse runs the conversation until the input ends or an error occurs. It fails if the last turn failed.
func (c *chat) converse(ctx context.Context) error {
	if err := c.greet(ctx); err != nil {
		return err
	}
	defer c.progress.footer()
	var last error
	for {
		outcome, err := c.exchange(ctx)
		c.progress.finish(outcome)
		if errors.Is(err, io.EOF) && !errors.As(err, new(*archmax.AbortError)) {
			c.suggestReturn()
			return last
		} else if errors.Is(err, errChoiceRefused) {
			c.listChoices()
			continue
		} else if err != nil {
			return err
		}
		c.keep(outcome)
		showStarted(c.Err, outcome.Started)
		if outcome.Kind == archmax.Parked {
			c.showUnknownEffects(c.Err, outcome.SessionID, outcome.UnknownEffects)
		}
		switch last = nil; {
		case outcome.Invocation == "reply":
			c.listChoices()
		case outcome.Decision != nil:
			c.ask(outcome.Delegation)
		case outcome.Wait != nil:
			c.Err.BlankLine()
			c.showWait(outcome.Wait)
			c.Err.Paragraph(term.Indent, term.Dim("Your next message wakes it."))
		default:
			last = c.showOutcome(outcome)
		}
	}
}

// greet prints the header, and the pending decision if the session has one.
func (c *chat) greet(ctx context.Context) error {
	if id := c.firing.SessionID; id != "" {
		session, err := c.agent.Session(ctx, id)
		if err != nil && !errors.Is(err, archmax.ErrNotFound) {
			return err
		}
		c.decision, c.stored = session.Decision, err == nil
	}
	c.progress.announce = nil
	c.header(c.agent.Info(), c.firing.SessionID)
	c.Err.Paragraph(nil, term.Dim("Type a message. Ctrl-D leaves."))
	if c.decision != nil {
		c.ask(nil)
	}
	return nil
}

func (c *chat) ask(child *archmax.Delegation) {
	c.Err.BlankLine()
	c.Err.Paragraph(term.Row{term.Yellow("◆ ")}, term.Bold(cmp.Or(c.decision.Title, c.decision.State)))
	c.showQuestion(c.Err, c.firing.SessionID, child, c.decision)
	c.listChoices()
}

func (c *chat) listChoices() {
	c.Err.BlankLine()
	for i, edge := range c.decision.Choices() {
		c.Err.Paragraph(term.Row{term.Cyan("  " + strconv.Itoa(i+1) + "  ")}, term.Plain(term.OneLine(edge.Description)), term.Note("→ "+edge.To))
		view.Allowed(c.Err, c.decision, edge.To)
	}
	c.Err.Paragraph(term.Indent, term.Dim("Type a number to decide, or ask a question."))
}

// exchange reads a message or a choice, and hands it to the agent.
func (c *chat) exchange(ctx context.Context) (*archmax.Outcome, error) {
	c.Err.BlankLine()
	text, err := "", error(nil)
	for text == "" {
		if text, err = c.input.read(ctx, "› "); err != nil {
			return nil, err
		}
	}
	c.Err.Line()
	if c.decision == nil {
		c.firing.Message = text
		return c.agent.Send(ctx, c.firing)
	}
	// Only a number alone decides: "2 sacks were torn" is a message.
	edges := c.decision.Choices()
	number, _ := strconv.Atoi(text)
	if number < 1 || number > len(edges) {
		return c.agent.Reply(ctx, c.firing.SessionID, text)
	}
	return c.decide(ctx, edges[number-1])
}

// keep prepares the next firing. A trigger needs its inputs in every turn, so a file that was uploaded is passed on as
// its path in the session.
func (c *chat) keep(outcome *archmax.Outcome) {
	c.firing.SessionID, c.decision, c.stored = outcome.SessionID, outcome.Decision, true
	if outcome.Invocation == "decide" || outcome.Invocation == "reply" {
		return
	}
	variables := map[string]any{}
	maps.Copy(variables, c.firing.Variables)
	for _, file := range c.firing.Files {
		if placed, ok := outcome.Variables[file.Variable]; ok {
			variables[file.Variable] = placed.Value
		}
	}
	c.firing.Variables, c.firing.Files = variables, nil
}

func (c *chat) suggestReturn() {
	if !c.stored {
		return
	}
	flags := []string{"--session", c.firing.SessionID}
	if c.firing.Trigger != "" {
		flags = slices.Concat(flags, []string{"--trigger", c.firing.Trigger})
	}
	c.Err.Line()
	c.Err.Suggest("Come back to this conversation", c.commandLine("chat", []string{c.agent.Info().Workflow}, flags...))
}
