package archmax

import (
	"context"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/engine"
)

// An Agent runs one workflow, as it was when New read it. It is safe for
// concurrent use.
//
// Each method that runs a session returns when the turn ends or parks, and by
// then all of it is durable. A rejected or raised turn is an [Outcome], not an
// error. Cancelling the context stops the turn with an [*AbortError].
//
// If the turn starts other sessions, the method then runs those too, until each ends or parks.
type Agent struct {
	*Archive
	executor *engine.Executor
	local    *assemble.Local
	info     AgentInfo
}

// AgentInfo describes an Agent for display.
type AgentInfo struct {
	// Workflow is the slug, and Title the workflow's title, if it has one.
	Workflow string
	Title    string
	// Model is the id that a state runs on unless it names its own. It is empty
	// if the host's model does not tell.
	Model string
	// Scripted means that a file of replies stands in for the model.
	Scripted bool
}

// New loads a workflow. It fails with a [*LoadError] if the workflow is
// malformed, and names any setting that is missing. Close the Agent after use.
func New(ctx context.Context, c Config) (*Agent, error) {
	slug, local, err := c.open()
	if err != nil {
		return nil, err
	}
	local.StartHere = true
	executor, err := local.Load(ctx, slug)
	if err != nil {
		local.Close()
		return nil, err
	}
	modelID, err := executor.Announce()
	if err != nil {
		local.Close()
		return nil, err
	}
	if c.Model != nil {
		executor.WarnOfInertModels()
	}
	return &Agent{
		Archive: &Archive{store: local.Store}, executor: executor, local: local,
		info: AgentInfo{Workflow: slug, Title: executor.Workflow.Title, Model: modelID, Scripted: local.Scripted},
	}, nil
}

// Info describes the agent.
func (a *Agent) Info() AgentInfo { return a.info }

// Send hands a message or an event to its session. A new or finished session
// starts a turn; one that waits for input takes it as a delivery; one that
// awaits a decision answers it as [Agent.Reply] does.
func (a *Agent) Send(ctx context.Context, firing Firing) (*Outcome, error) {
	return a.executor.Current(ctx).Send(ctx, firing)
}

// Decide takes a transition out of the human state that a session is parked
// in, or approves or rejects the call that it asks about, and runs on from
// there. No model interprets the choice. From the decision's due time on, the
// session takes its timeout instead, and the Outcome has TimedOut set.
func (a *Agent) Decide(ctx context.Context, sessionID string, choice Choice) (*Outcome, error) {
	return a.executor.Current(ctx).Decide(ctx, sessionID, choice)
}

// Reply has a session that awaits a decision answer a message. No tool runs,
// and the same decision stays pending.
func (a *Agent) Reply(ctx context.Context, sessionID, message string) (*Outcome, error) {
	return a.executor.Current(ctx).Reply(ctx, sessionID, message)
}

// Deliver wakes a session that waits for input, in the state it waited in.
func (a *Agent) Deliver(ctx context.Context, sessionID string, delivery Delivery) (*Outcome, error) {
	return a.executor.Current(ctx).Deliver(ctx, sessionID, delivery)
}

// Resume continues a turn that a crash, a cancel or an error cut off. A tool
// call that had started is never run again.
func (a *Agent) Resume(ctx context.Context, sessionID string) (*Outcome, error) {
	return a.executor.Current(ctx).Resume(ctx, sessionID)
}

// Close ends its MCP connections and sends its last spans. Its sessions stay in the store.
func (a *Agent) Close() error {
	a.local.Close()
	return nil
}
