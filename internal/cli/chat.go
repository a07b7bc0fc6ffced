package cli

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
)

func (a *app) chatCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chat <workflow> [options]",
		Short: "Hold a conversation, and decide in place",
		Long: "Hold a conversation in one session, with the agent's text streamed as it is written. " +
			"At a human state, a choice's number takes it and any other text is a question. Ctrl-D leaves, and the session stays.",
		Example:           "archmax chat announce\narchmax chat invoices --session inv-1042",
		GroupID:           groupRun,
		Args:              takes("[workflow]"),
		ValidArgsFunction: firstArgument(a.workflowNames),
	}
	flags := a.addFiringFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		c := &chat{app: a, flow: newFlow(a.err, flags.verbose), input: newInput(a.err)}
		c.flow.speech = &speech{screen: a.out}
		slug, err := a.workflow(optional(args))
		if err != nil {
			return err
		}
		if c.firing, err = flags.firing(); err != nil {
			return err
		}
		if c.agent, err = a.open(cmd.Context(), slug, c.flow); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.agent.Close()) }()
		return c.converse(cmd.Context())
	}
	return cmd
}

// A chat is one conversation.
type chat struct {
	*app
	agent *archmax.Agent
	flow  *flow
	input *input
	// firing is what the next message is sent with.
	firing archmax.Firing
	// decision is the pending one, if any.
	decision *archmax.Decision
	// stored is set once the session exists.
	stored bool
}

// converse ends with the input or with an error. It fails if the last turn did.
func (c *chat) converse(ctx context.Context) error {
	if err := c.greet(ctx); err != nil {
		return err
	}
	defer c.flow.footer()
	var last error
	for {
		outcome, err := c.exchange(ctx)
		c.flow.finish(outcome)
		if errors.Is(err, io.EOF) && !errors.As(err, new(*archmax.AbortError)) {
			c.farewell()
			return last
		} else if err != nil {
			return err
		}
		c.keep(outcome)
		if outcome.Kind == archmax.Parked {
			c.showUnknownEffects(c.err, outcome.SessionID, outcome.UnknownEffects)
		}
		switch last = nil; {
		case outcome.Invocation == "reply":
			c.listChoices()
		case outcome.Decision != nil:
			c.ask(outcome.Delegation)
		case outcome.Wait != nil:
			c.err.gap()
			c.showWait(outcome.Wait)
			c.err.hang(indent, dim("Your next message wakes it."))
		default:
			last = c.showOutcome(outcome)
		}
	}
}

// greet takes up the decision that a continued session is parked at.
func (c *chat) greet(ctx context.Context) error {
	if id := c.firing.SessionID; id != "" {
		session, err := c.agent.Session(ctx, id)
		if err != nil && !errors.Is(err, archmax.ErrNotFound) {
			return err
		}
		c.decision, c.stored = session.Decision, err == nil
	}
	c.flow.announce = nil
	c.header(c.agent.Info(), c.firing.SessionID)
	c.err.hang(nil, dim("Type a message. Ctrl-D leaves."))
	if c.decision != nil {
		c.ask(nil)
	}
	return nil
}

func (c *chat) ask(child *archmax.Delegation) {
	c.err.gap()
	c.err.hang(row{yellow("◆ ")}, bold(cmp.Or(c.decision.Title, c.decision.State)))
	c.showQuestion(c.err, c.firing.SessionID, child, c.decision)
	c.listChoices()
}

func (c *chat) listChoices() {
	c.err.gap()
	for i, edge := range choices(c.decision) {
		c.err.hang(row{cyan("  " + strconv.Itoa(i+1) + "  ")}, plain(oneLine(edge.Description)), aside("→ "+edge.To))
		showAllowed(c.err, c.decision, edge.To)
	}
	c.err.hang(indent, dim("Type a number to decide, or ask a question."))
}

// exchange reads a message or a choice, and hands it to the agent.
func (c *chat) exchange(ctx context.Context) (*archmax.Outcome, error) {
	c.err.gap()
	text, err := "", error(nil)
	for text == "" {
		if text, err = c.input.read(ctx, "› "); err != nil {
			return nil, err
		}
	}
	c.err.line()
	if c.decision == nil {
		c.firing.Message = text
		return c.agent.Send(ctx, c.firing)
	}
	// Only a number alone decides: "2 sacks were torn" is a message.
	edges := choices(c.decision)
	number, _ := strconv.Atoi(text)
	if number < 1 || number > len(edges) {
		return c.agent.Reply(ctx, c.firing.SessionID, text)
	}
	comment, err := c.input.read(ctx, "comment (optional) › ")
	if err != nil {
		return nil, err
	}
	c.err.line()
	return c.agent.Decide(ctx, c.firing.SessionID, archmax.Choice{To: edges[number-1].To, Comment: comment, Seq: c.decision.Seq})
}

// keep readies the next firing. A trigger's inputs are due with every turn, so
// a file that has been placed goes on as its path.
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

func (c *chat) farewell() {
	if !c.stored {
		return
	}
	flags := []string{"--session", c.firing.SessionID}
	if c.firing.Trigger != "" {
		flags = slices.Concat(flags, []string{"--trigger", c.firing.Trigger})
	}
	c.err.line()
	offer(c.err, "Come back to this conversation", c.commandLine("chat", []string{c.agent.Info().Workflow}, flags...))
}
