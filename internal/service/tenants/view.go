package tenants

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A View turns the answers that a member gets into those that a tenant
// gets: the conversation, the status and the trigger's returns. It copies what
// may be shown into new values, so a field that is added later stays hidden.
type View struct {
	service *Service
	env     *content.EnvironmentRef
}

// ViewFor gives nil unless the caller is a tenant whose token has the view "conversation".
func (s *Service) ViewFor(ref *content.EnvironmentRef) *View {
	if !ref.Agent.Caller.SeesOnlyConversation() {
		return nil
	}
	return &View{s, ref}
}

// Show narrows an answer. A kind of answer that it does not know is a fault, and is not sent.
func (v *View) Show(ctx context.Context, answer any) (any, error) {
	switch answer := answer.(type) {
	case sessions.Receipt:
		return sessions.Receipt{SessionID: answer.SessionID, Firing: answer.Firing}, nil
	case *runner.Outcome:
		return v.outcome(ctx, answer)
	case insights.SessionDetail:
		return v.detail(ctx, answer)
	case db.Page[insights.SessionSummary]:
		page := db.Page[insights.SessionSummary]{Items: make([]insights.SessionSummary, len(answer.Items)), Next: answer.Next}
		for i, summary := range answer.Items {
			page.Items[i] = summaryForTenant(summary)
		}
		return page, nil
	case db.Page[insights.Conversation]:
		return db.Page[insights.Conversation]{Next: answer.Next, Items: lists.Map(answer.Items, func(c insights.Conversation) insights.Conversation {
			return insights.Conversation{SessionSummary: summaryForTenant(c.SessionSummary), ThreadID: c.ThreadID, Opening: c.Opening}
		})}, nil
	case sessions.Feedback, db.Page[storage.StoredFile]: // Their routes give a tenant only what is theirs.
		return answer, nil
	}
	return nil, fmt.Errorf("a tenant has no view of %T", answer)
}

const postponedDetail = "A service is unavailable."

func summaryForTenant(s insights.SessionSummary) insights.SessionSummary {
	shown := insights.SessionSummary{
		Summary: session.Summary{
			SessionID: s.SessionID, Workflow: s.Workflow, Status: s.Status, Classification: s.Classification,
			Exit: exitForTenant(s.Exit), Rejected: rejectionForTenant(s.Rejected), UpdatedAt: s.UpdatedAt,
		},
		Outcome: s.Outcome, Mode: s.Mode, CreatedAt: s.CreatedAt, Queued: s.Queued, TenantID: s.TenantID,
	}
	if s.Postponed != "" {
		shown.Postponed = postponedDetail + " The session goes on by itself."
	}
	return shown
}

// rejectionForTenant keeps a reason only if it says which of the tenant's inputs is missing or wrong.
func rejectionForTenant(reason string) string {
	trigger, _, found := strings.Cut(reason, "' cannot start: ")
	if trigger, named := strings.CutPrefix(trigger, "The trigger '"); !found || !named || !intake.IsTenantTrigger(trigger) {
		return ""
	}
	// What follows these words can name the rule that closes the file.
	const unreadable = "must name a file that the session can read"
	if start, _, found := strings.Cut(reason, unreadable); found {
		return start + unreadable + "."
	}
	return reason
}

// exitForTenant keeps a code only if it is the runtime's: the agent words its own.
func exitForTenant(exit *session.Exit) *session.Exit {
	if exit == nil {
		return nil
	}
	shown := &session.Exit{Success: exit.Success}
	if slices.Contains([]string{session.CodeInterrupted, session.CodeCancelled, session.CodeError, session.CodeRecursionLimit}, exit.Code) {
		shown.Code = exit.Code
	}
	return shown
}

func (v *View) detail(ctx context.Context, d insights.SessionDetail) (insights.SessionDetail, error) {
	rules, err := v.rulesFor(ctx, d.SessionID, d.Messages)
	shown := insights.SessionDetail{SessionSummary: summaryForTenant(d.SessionSummary), Messages: rules.conversation(d.Messages), AuditTrail: []session.Step{}, Feedback: d.Feedback}
	shown.Variables = rules.returns(d.AuditTrail, d.Variables)
	return shown, err
}

func (v *View) outcome(ctx context.Context, o *runner.Outcome) (*runner.Outcome, error) {
	rules, err := v.rulesFor(ctx, o.SessionID, o.Messages)
	var said []string
	for _, message := range rules.conversation(o.Messages[startOfReply(o):]) {
		if message.Role == model.Assistant {
			said = append(said, message.Text)
		}
	}
	return &runner.Outcome{ParkedChannel: o.ParkedChannel, OutcomeFields: runner.OutcomeFields{
		SessionID: o.SessionID, Kind: o.Kind, Invocation: o.Invocation, Status: o.Status, Exit: exitForTenant(o.Exit), Rejected: rejectionForTenant(o.Rejected),
		Reply: strings.Join(said, "\n\n"), Messages: rules.conversation(o.Messages), AuditTrail: []session.Step{},
		Variables: rules.returns(o.AuditTrail, o.Variables),
	}}, err
}

// startOfReply gives the index of the first message whose text is in the outcome's reply.
func startOfReply(o *runner.Outcome) int {
	start := len(o.Messages)
	for left := len(o.Reply); left > 0 && start > 0; {
		start--
		if text := saidBy(o.Messages, start); text != "" {
			left -= len(text) + len("\n\n")
		}
	}
	return start
}

// saidBy gives what one message of a transcript told the person.
func saidBy(messages []session.Message, i int) string {
	var next session.Message
	if i+1 < len(messages) {
		next.Note = messages[i+1].Note
	}
	return strings.Join(session.Said([]session.Message{messages[i], next}), "")
}

// tenantRules is what the view needs to know of one session.
type tenantRules struct {
	workflow *workflow.Workflow
	// unchecked has the ids of the answers that did not complete their turn.
	unchecked map[string]bool
}

// rulesFor finds only a root session: a sub-workflow's conversation is with its caller, not with the tenant.
func (v *View) rulesFor(ctx context.Context, name string, messages []session.Message) (tenantRules, error) {
	return content.Read(ctx, v.service.Content, v.env, func(env *content.EnvironmentTx) (rules tenantRules, err error) {
		row, err := env.FindSession(name)
		if err != nil {
			return rules, err
		}
		if rules.workflow, err = env.WorkflowAt(row.Commit, row.Workflow); err != nil {
			return rules, err
		}
		if slices.ContainsFunc(messages, func(m session.Message) bool { return rules.checksAnswers(m.State) }) {
			rules.unchecked, err = v.uncheckedAnswers(env.Tx, row)
		}
		return rules, err
	})
}

// checksAnswers reports whether a state's after hooks can hold its answer back.
func (r tenantRules) checksAnswers(slug string) bool {
	if r.workflow == nil {
		return true
	}
	state := r.workflow.State(slug)
	return state != nil && state.Terminal() && len(state.After) > 0
}

// uncheckedAnswers reads the session, since the transcript does not show how an earlier turn ended.
func (v *View) uncheckedAnswers(tx *db.Tx, row sessions.Row) (map[string]bool, error) {
	s, err := v.service.Runner.Node.Session(tx, row)
	if err != nil {
		return nil, err
	}
	unchecked := map[string]bool{}
	for _, id := range s.OpenAnswers {
		unchecked[id] = true
	}
	return unchecked, nil
}

// conversation keeps what the person and the agent said to each other.
func (r tenantRules) conversation(messages []session.Message) []session.Message {
	shown := []session.Message{}
	for i, message := range messages {
		switch said := saidBy(messages, i); {
		case message.Role == model.User:
			shown = append(shown, session.Message{Role: model.User, Text: message.Text})
		case said == "":
		case message.Role != model.Assistant:
			shown = append(shown, session.Message{Role: model.Assistant, Text: said})
		case !r.unchecked[message.ID] || !r.checksAnswers(message.State):
			shown = append(shown, session.Message{Role: model.Assistant, ID: message.ID, Text: said})
		}
	}
	return shown
}

// returned lists what the tenant's own triggers return. What a trigger such as a webhook returns is for whoever delivered it.
func (r tenantRules) returned(trail []session.Step) (params workflow.Signature) {
	for _, step := range trail {
		if r.workflow != nil && step.Kind == session.StepTrigger && intake.IsTenantTrigger(step.Reason) && r.workflow.Trigger(step.Reason) != nil {
			params = append(params, r.workflow.Trigger(step.Reason).Returns...)
		}
	}
	return params
}

// returns keeps only those variables.
func (r tenantRules) returns(trail []session.Step, variables map[string]session.Variable) map[string]session.Variable {
	shown := map[string]session.Variable{}
	for _, param := range r.returned(trail) {
		if variable, set := variables[param.Name]; set {
			shown[param.Name] = session.Variable{Value: variable.Value, Locked: variable.Locked}
		}
	}
	return shown
}

// aboutTheRequest has the codes of the refusals that speak only of what the tenant sent.
var aboutTheRequest = []string{
	"access.forbidden", "access.unauthenticated", "body.incomplete", "file.not_found", "input.invalid", "input.malformed", "limit.exceeded", "path.invalid",
	"request.cancelled", "session.backlog", "session.mismatch", "session.not_found", "text.invalid", "trigger.not_found", "workflow.not_found",
}

// refusedDetail stands for a reason that could name a server, a budget or a part of the workflow.
const refusedDetail = "The session cannot take this message now."

// Refusal narrows the error of a request. It keeps the status and the code.
func (v *View) Refusal(err error) error {
	if p, ok := errors.AsType[*problem.Problem](err); ok && slices.Contains(aboutTheRequest, p.Code) {
		return err
	}
	return withoutReason(err)
}

// Await waits for a firing as the runner does. If the firing was refused after it was stored, it hides the reason.
func (v *View) Await(ctx context.Context, r sessions.Receipt) (*runner.Outcome, error) {
	outcome, err := v.service.Runner.Await(ctx, r)
	return outcome, withoutReason(err)
}

func withoutReason(err error) error {
	p, ok := errors.AsType[*problem.Problem](err)
	if !ok {
		return err // a fault's text stays in the log
	}
	return &problem.Problem{Title: http.StatusText(p.Status), Status: p.Status, Code: p.Code, Detail: refusedDetail, RetryAfter: p.RetryAfter}
}
