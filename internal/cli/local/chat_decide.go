package local

import (
	"context"
	"errors"
	"slices"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// errChoiceRefused means that the person has been told why their choice does not fit, and can choose again.
var errChoiceRefused = errors.New("the choice was refused")

// textTypes are the types of field that a person types without quotes.
var textTypes = []string{workflow.TypeString, workflow.TypeDate, workflow.TypeDateTime, workflow.TypeFile}

// decide asks for what goes with a choice, and hands it to the agent.
func (c *chat) decide(ctx context.Context, edge archmax.Transition) (outcome *archmax.Outcome, err error) {
	choice := archmax.Choice{To: edge.To, Seq: c.decision.Seq}
	switch {
	case edge.Type == session.Reject:
	case c.decision.Call != nil:
		choice.Variables, err = c.readArguments(ctx)
	default:
		choice.Variables, err = c.readFields(ctx)
	}
	if err == nil {
		choice.Comment, err = c.input.read(ctx, "comment (optional) › ")
	}
	if err != nil {
		return nil, err
	}
	c.Err.Line()
	outcome, err = c.agent.Decide(ctx, c.firing.SessionID, choice)
	if errors.Is(err, archmax.ErrRefused) {
		if now, _ := c.agent.Session(ctx, c.firing.SessionID); now.Decision != nil && now.Decision.Seq == choice.Seq {
			c.showMistake(problem.Sentence(err))
			return nil, errChoiceRefused
		}
	}
	return outcome, err
}

func (c *chat) showMistake(text string) {
	c.Err.Paragraph(term.Row{term.Red("✖ ")}, term.Plain(text))
}

// readFields asks for each field in turn. An empty answer keeps its value.
func (c *chat) readFields(ctx context.Context) (map[string]any, error) {
	changed := map[string]any{}
	for _, field := range c.decision.Fields {
		text, err := c.input.read(ctx, field.Name+" ["+term.Shorten(view.FieldValue(field), argumentColumns)+"] › ")
		if err != nil {
			return nil, err
		}
		if text == "" {
			continue
		}
		var typed any
		if slices.Contains(textTypes, field.Type) || value.Unmarshal([]byte(text), &typed) != nil {
			typed = text // the field's own check says so if text does not fit
		}
		changed[field.Name] = typed
	}
	return changed, nil
}

func (c *chat) readArguments(ctx context.Context) (map[string]any, error) {
	for len(c.decision.Call.Args) > 0 {
		text, err := c.input.read(ctx, "changed arguments, as JSON (optional) › ")
		if err != nil || text == "" {
			return nil, err
		}
		if changed, err := value.Object([]byte(text)); err == nil {
			return changed, nil
		}
		c.showMistake(`Type a JSON object, as in {"amount": 40}, or nothing to keep the arguments.`)
	}
	return nil, nil
}
