package httpapi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A runAgentInput has the fields of AG-UI's that are read. A client's tools and state are not.
type runAgentInput struct {
	_        struct{}         `additionalProperties:"true"`
	ThreadID string           `json:"threadId" pattern:"\\S" maxLength:"1000" doc:"The runs that share it share a session."`
	RunID    string           `json:"runId" minLength:"1" maxLength:"1000" doc:"A run that repeats one in its thread gets the first's events, and does nothing."`
	Messages []map[string]any `json:"messages" minItems:"1" nullable:"false" doc:"The last is the user's new one. The session keeps its own history."`
	Context  []aguiContext    `json:"context,omitempty" doc:"It follows the new message."`
	Resume   []aguiAnswer     `json:"resume,omitempty" doc:"An entry that resolves a decision's interrupt decides it, in place of a message."`
}

type aguiContext struct {
	_           struct{} `additionalProperties:"true"`
	Description string   `json:"description"`
	Value       string   `json:"value"`
}

// text is the new message's. AG-UI forbids refusing a part that cannot be used, so the agent is told of it.
func (in runAgentInput) text() (string, error) {
	last := in.Messages[len(in.Messages)-1]
	text, _ := last["content"].(string)
	parts, _ := last["content"].([]any)
	for _, part := range parts {
		fields, _ := part.(map[string]any)
		kind, _ := fields["type"].(string)
		piece, hasText := fields["text"].(string)
		switch {
		case kind == "" || kind == "text" && !hasText:
			return "", problem.Invalid("input.invalid", "Each part of the last message must have a type, and one of the type text its text.")
		case kind != "text":
			piece = fmt.Sprintf("[%.20s, not shown]", kind)
		}
		text += piece + "\n"
	}
	if last["role"] != "user" || strings.TrimSpace(text) == "" {
		return "", problem.Invalid("input.invalid", "The last message must be the user's, and have text.")
	}
	lines := []string{strings.TrimSpace(text)}
	if len(in.Context) > 0 {
		lines = append(lines, "", "Context from the user's application:")
	}
	for _, entry := range in.Context {
		lines = append(lines, "- "+entry.Description+": "+entry.Value)
	}
	return strings.Join(lines, "\n"), nil
}

// An aguiStream has AG-UI's events, and not a session's.
type aguiStream sessions.Stream

func (s *Server) aguiRoutes() {
	choiceSchema := schemaOf[decisions.Choice](s.spec)
	add(s, route{
		on: "POST " + environmentPath + "/ag-ui/{workflow}", id: "agUi", about: "Chat with a workflow over AG-UI",
		needs: access.RunSessions, limit: maxFieldsBytes, tenants: true,
		options: []option{{"mode", "query", "string", "testing, for the draft, or production. The default is testing for a member, and production for a tenant."}},
	}, func(c *call, in runAgentInput) (aguiStream, error) {
		if err := index.OneOf("mode", c.query("mode"), sessions.Testing, sessions.Production); err != nil {
			return nil, err
		}
		if in.onlyAbandons() {
			return aguiStream(emptyRun(in)), nil
		}
		receipt, err := c.fireRun(in, choiceSchema)
		return c.streamRun(in, receipt), err
	})
}

func (c *call) fireRun(in runAgentInput, choiceSchema *huma.Schema) (sessions.Receipt, error) {
	// Some clients count their runs from one in each thread.
	once := intake.Envelope{IdempotencyKey: string(value.JSON([]string{in.ThreadID, in.RunID}))}
	if r := in.ruling(); r != nil {
		if c.fromTenant() {
			return sessions.Receipt{}, problem.Forbidden("A tenant cannot make a decision.")
		}
		choice, err := decode[decisions.Choice](c.server.spec.Components.Schemas, choiceSchema, value.JSON(r.payload))
		if err != nil {
			return sessions.Receipt{}, err
		}
		choice.Seq = r.seq
		return c.server.app.Intake.Decide(c, c.env, r.sessionID, choice, once)
	}
	text, err := in.text()
	if err != nil {
		return sessions.Receipt{}, err
	}
	chat := c.server.app.Intake.ChatWithDraft
	if mode := c.query("mode"); mode == sessions.Production || mode == "" && c.fromTenant() {
		chat = c.server.app.Intake.Chat
	}
	return chat(c, c.env, c.path("workflow"), intake.ChatMessage{ThreadID: in.ThreadID, Text: text}, once)
}

func (c *call) streamRun(in runAgentInput, receipt sessions.Receipt) aguiStream {
	return func(ctx context.Context, send func([]sessions.Event) error) error {
		run := startRun(in)
		if err := send(run.drain()); err != nil {
			return err
		}
		result, err := c.followRun(ctx, receipt, run, send)
		switch refusal, refused := errors.AsType[*problem.Problem](err); {
		case err == nil:
			run.finish(result)
		case ctx.Err() != nil || errors.Is(err, errReaderGone):
			return err
		case refused:
			run.fail(refusal.Code, refusal.Detail)
		default:
			c.server.Log.Error("an AG-UI run could not be followed", "agent", c.agent.View().Slug, "error", err)
			run.fail("server.fault", "The server failed. Its log has the cause.")
		}
		return send(run.drain())
	}
}

func (c *call) followRun(ctx context.Context, receipt sessions.Receipt, run *aguiRun, send func([]sessions.Event) error) (insights.Result, error) {
	translate := func(events []engine.Event) error {
		for _, event := range events {
			run.translate(event)
		}
		return send(run.drain())
	}
	if view := c.tenantView(); view != nil {
		if err := view.FollowFiring(ctx, receipt, translate); err != nil {
			return insights.Result{}, view.Refusal(err)
		}
		return view.AwaitResult(ctx, receipt)
	}
	if err := c.server.app.Runner.FollowFiring(ctx, receipt, translate); err != nil {
		return insights.Result{}, err
	}
	return c.server.app.Insights.AwaitResult(ctx, c.env, receipt)
}
