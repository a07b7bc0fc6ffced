package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/openai"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	// defaultMaxOutput is sent for a model with a rate, since a reservation needs a worst case.
	defaultMaxOutput = 8192
	// retryReservation is how often a call looks whether those in flight have left it room.
	retryReservation = 100 * time.Millisecond
)

var errNoModel = errors.New("no model is configured for this environment; choose one on the Agent page, or with archmax profile set --model")

func (in setting) models(p *Platform, chosen authored.Model, files fs.FS) (func(model.Purpose, string) (model.Model, error), map[string]model.Price) {
	c := in.connections[chosen.Connection]
	if file, isScript := scripted.File(c.Address()); isScript {
		script, err := scripted.Load(files, file)
		return func(model.Purpose, string) (model.Model, error) { return script, err }, nil
	}
	client, err := in.modelClient(p, chosen)
	if err != nil {
		return func(model.Purpose, string) (model.Model, error) { return nil, err }, nil
	}
	return func(_ model.Purpose, id string) (model.Model, error) {
		id = cmp.Or(id, chosen.Model)
		sampling := transport.Sampling{Temperature: c.Temperature, MaxTokens: c.MaxOutputTokens}
		if c.rated(id) {
			sampling.MaxTokens = c.maxOutput()
		}
		return yielding{client.Model(id, sampling)}, nil
	}, c.prices()
}

// judge gives the judge of cases, whose modelOptions outrank the connection's own.
func (in setting) judge(p *Platform, chosen authored.Model, files fs.FS) func(workflow.Judge) (model.Model, error) {
	return func(judge workflow.Judge) (model.Model, error) {
		adjusted := in
		if c, found := in.connections[chosen.Connection]; found {
			c.Temperature, c.MaxOutputTokens = cmp.Or(judge.Temperature, c.Temperature), cmp.Or(judge.MaxTokens, c.MaxOutputTokens)
			adjusted.connections = map[string]Connection{chosen.Connection: c}
		}
		models, _ := adjusted.models(p, chosen, files)
		return models(model.ForJudge, judge.Model)
	}
}

func (in setting) modelClient(p *Platform, chosen authored.Model) (*openai.Client, error) {
	c := in.connections[chosen.Connection]
	switch {
	case chosen == authored.Model{}:
		return nil, errNoModel
	case c.Kind != "llm":
		return nil, errors.New(modelTrouble(chosen, in.connections)[0].Message)
	}
	key, err := c.secret(p.vault, in.credentials)
	if err != nil { // like a refused key, it can be put right while sessions wait
		return nil, &model.Outage{Service: "connection '" + chosen.Connection + "'", Err: err}
	}
	return openai.New(transport.Endpoint{BaseURL: c.BaseURL, Key: key, Transport: p.outbound, Meter: meter{p, c}.reserve})
}

func (c Connection) prices() map[string]model.Price {
	prices := map[string]model.Price{}
	for id, rate := range c.Rates {
		prices[id] = model.Price(rate)
	}
	return prices
}

func (c Connection) rated(id string) bool {
	return model.Cost(c.prices(), model.Usage{}, id) != nil
}
func (c Connection) maxOutput() int { return cmp.Or(c.MaxOutputTokens, defaultMaxOutput) }

// yielding is where a stopping node hands a session on: before a step of the root, when nothing else of it runs.
type yielding struct{ model.Model }

func (y yielding) Info() model.Info { return model.InfoOf(y.Model) }

func (y yielding) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	r := runIn(ctx)
	if r.p.runs.stopping() && r.lease.Mode != sessions.Evaluating && request.Purpose == model.ForAgent && request.Workflow == r.lease.Workflow {
		r.stopMachines()
		r.lease.HandOver()
	}
	if err := r.lease.Err(); err != nil {
		return nil, err
	}
	return y.Model.Complete(ctx, request)
}

// A meter enters one connection's calls in the ledger.
type meter struct {
	p          *Platform
	connection Connection
}

// worstCase takes a token for each byte, at the dearest of the input rates.
func (m meter) worstCase(id string, requestBytes, outputBytes int64) (worst spend.Money) {
	plain := model.Usage{InputTokens: requestBytes, OutputTokens: min(outputBytes, int64(m.connection.maxOutput()))}
	written, read := plain, plain
	written.CacheCreationTokens, read.CacheReadTokens = requestBytes, requestBytes
	for _, usage := range []model.Usage{plain, written, read} {
		worst = max(worst, spend.USD(*model.Cost(m.connection.prices(), usage, id)))
	}
	return worst
}

func (m meter) reserve(ctx context.Context, attempt transport.Attempt) (transport.Settle, error) {
	id, requestBytes := attempt.Model, attempt.RequestBytes
	r := runIn(ctx)
	call := spend.Call{EnvironmentID: r.lease.EnvironmentID, Workflow: r.lease.Workflow, SessionID: r.lease.ID, Fence: r.lease.Fence, Model: id}
	for m.connection.rated(id) {
		call.Cost = m.worstCase(id, requestBytes, math.MaxInt64)
		short, err := db.Writing(ctx, m.p.db, func(tx *db.Tx) (*spend.Shortfall, error) { return spend.Reserve(tx, &call) })
		if err != nil {
			r.abandonUnless(ctx, err)
			return nil, err
		}
		if short == nil {
			break
		}
		if !short.ForNow {
			r.refusedBy.Store(&short.Cap)
			_, end := short.Span(m.p.config.Now())
			return nil, &model.Deferral{Until: end, Reason: fmt.Sprintf("The spend cap of %s, $%g a %s, has no room for a call that could cost $%.4f.",
				short.Workflow, short.Amount.Dollars(), short.Period, call.Cost.Dollars())}
		}
		select {
		case <-time.After(retryReservation):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func(consumed transport.Consumed) { m.settle(r, call, requestBytes, consumed) }, nil
}

func (m meter) settle(r *run, call spend.Call, requestBytes int64, consumed transport.Consumed) {
	usage := consumed.Usage
	if usage != nil {
		call.InputTokens, call.OutputTokens = usage.InputTokens, usage.OutputTokens
	}
	switch {
	case !m.connection.rated(call.Model):
		call.State = spend.Unrated
	case usage != nil:
		call.State, call.Cost = spend.Measured, spend.USD(*model.Cost(m.connection.prices(), *usage, call.Model))
	case consumed.BrokeOff && r.lease.Err() == nil:
		call.State, call.Cost = spend.Estimated, m.worstCase(call.Model, requestBytes, consumed.OutputBytes)
	default:
		call.State = spend.Estimated
	}
	write := call.Settle
	if !consumed.Billable {
		write = call.Drop
	}
	// Without its lease, a reservation that could not be settled is charged in full.
	r.abandonUnless(context.Background(), m.p.db.Write(context.Background(), write))
}
