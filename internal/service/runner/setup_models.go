package runner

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
	"github.com/archmax/archmax/internal/service/content"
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

func models(res Inputs, s *Service, chosen authored.Model, files fs.FS) (func(model.Purpose, string) (model.Model, error), map[string]model.Price) {
	c := res.Connections[chosen.Connection]
	if file, isScript := scripted.File(c.Address()); isScript {
		script, err := scripted.Load(files, file)
		return func(model.Purpose, string) (model.Model, error) { return script, err }, nil
	}
	client, err := modelClient(res, s, chosen)
	if err != nil {
		return func(model.Purpose, string) (model.Model, error) { return nil, err }, nil
	}
	return func(_ model.Purpose, id string) (model.Model, error) {
		id = cmp.Or(id, chosen.Model)
		sampling := transport.Sampling{Temperature: c.Temperature, MaxTokens: c.MaxOutputTokens}
		if c.HasRate(id) {
			sampling.MaxTokens = maxOutput(c)
		}
		return handOverPoint{client.Model(id, sampling)}, nil
	}, c.Prices()
}

// judge gives the judge of cases, whose modelOptions outrank the connection's own.
func judge(res Inputs, s *Service, chosen authored.Model, files fs.FS) func(workflow.Judge) (model.Model, error) {
	return func(judge workflow.Judge) (model.Model, error) {
		adjusted := res
		if c, found := res.Connections[chosen.Connection]; found {
			c.Temperature, c.MaxOutputTokens = cmp.Or(judge.Temperature, c.Temperature), cmp.Or(judge.MaxTokens, c.MaxOutputTokens)
			adjusted.Connections = map[string]content.Connection{chosen.Connection: c}
		}
		models, _ := models(adjusted, s, chosen, files)
		return models(model.ForJudge, judge.Model)
	}
}

func modelClient(res Inputs, s *Service, chosen authored.Model) (*openai.Client, error) {
	c := res.Connections[chosen.Connection]
	switch {
	case chosen == authored.Model{}:
		return nil, errNoModel
	case c.Kind != "llm":
		return nil, errors.New(content.ModelProblems(chosen, res.Connections)[0].Message)
	}
	key, err := c.Secret(s.Vault, res.Credentials)
	if err != nil { // like a refused key, it can be put right while sessions wait
		return nil, &model.Outage{Service: "connection '" + chosen.Connection + "'", Err: err}
	}
	return openai.New(transport.Endpoint{BaseURL: c.BaseURL, Key: key, Transport: s.Outbound, Meter: meter{s, c}.reserve})
}

func maxOutput(c content.Connection) int { return cmp.Or(c.MaxOutputTokens, defaultMaxOutput) }

// handOverPoint is where a stopping node hands a session on: before a step of the root, when nothing else of it runs.
type handOverPoint struct{ model.Model }

func (y handOverPoint) Info() model.Info { return model.InfoOf(y.Model) }

func (y handOverPoint) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	r := runIn(ctx)
	if r.service.runs.stopping() && r.Lease.Mode != sessions.Evaluating && request.Purpose == model.ForAgent && request.Workflow == r.Lease.Workflow {
		r.stopMachines()
		r.Lease.HandOver()
	}
	if err := r.Lease.Err(); err != nil {
		return nil, err
	}
	return y.Model.Complete(ctx, request)
}

// A meter enters one connection's calls in the ledger.
type meter struct {
	service    *Service
	connection content.Connection
}

// worstCase takes a token for each byte, at the dearest of the input rates.
func (m meter) worstCase(id string, requestBytes, outputBytes int64) (worst spend.Money) {
	plain := model.Usage{InputTokens: requestBytes, OutputTokens: min(outputBytes, int64(maxOutput(m.connection)))}
	written, read := plain, plain
	written.CacheCreationTokens, read.CacheReadTokens = requestBytes, requestBytes
	for _, usage := range []model.Usage{plain, written, read} {
		worst = max(worst, spend.USD(*model.Cost(m.connection.Prices(), usage, id)))
	}
	return worst
}

func (m meter) reserve(ctx context.Context, attempt transport.Attempt) (transport.Settle, error) {
	id, requestBytes := attempt.Model, attempt.RequestBytes
	r := runIn(ctx)
	call := spend.Call{EnvironmentID: r.Lease.EnvironmentID, Workflow: r.Lease.Workflow, SessionID: r.Lease.ID, Fence: r.Lease.Fence, Model: id}
	for m.connection.HasRate(id) {
		call.Cost = m.worstCase(id, requestBytes, math.MaxInt64)
		short, err := db.Writing(ctx, m.service.DB, func(tx *db.Tx) (*spend.Shortfall, error) { return spend.Reserve(tx, &call) })
		if err != nil {
			r.AbandonOnError(ctx, err)
			return nil, err
		}
		if short == nil {
			break
		}
		if !short.ForNow {
			r.refusedBy.Store(&short.Cap)
			_, end := short.Span(m.service.Now())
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

func (m meter) settle(r *Run, call spend.Call, requestBytes int64, consumed transport.Consumed) {
	usage := consumed.Usage
	if usage != nil {
		call.InputTokens, call.OutputTokens = usage.InputTokens, usage.OutputTokens
	}
	switch {
	case !m.connection.HasRate(call.Model):
		call.State = spend.Unrated
	case usage != nil:
		call.State, call.Cost = spend.Measured, spend.USD(*model.Cost(m.connection.Prices(), *usage, call.Model))
	case consumed.BrokeOff && r.Lease.Err() == nil:
		call.State, call.Cost = spend.Estimated, m.worstCase(call.Model, requestBytes, consumed.OutputBytes)
	default:
		call.State = spend.Estimated
	}
	write := call.Settle
	if !consumed.Billable {
		write = call.Drop
	}
	// Without its lease, a reservation that could not be settled is charged in full.
	r.AbandonOnError(context.Background(), m.service.DB.Write(context.Background(), write))
}
