package assemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

// A fallbackModel asks the first of its candidates that is not down.
type fallbackModel struct {
	fallbacks *Fallbacks
	// candidates start with the model that was chosen.
	candidates []candidate
	info       model.Info
	// service stands for all the candidates, since a session that waits for them can go on when any answers.
	service string
	// told is set while the operator knows that the chosen model is passed over.
	told atomic.Bool
}

type candidate struct {
	// name is the same for all spellings of one model on one connection.
	name  string
	model func() (model.Model, error)
}

// behind gives the chosen model with the fallbacks behind it. Those are made only when they are needed.
func (f *Fallbacks) behind(choice Choice, models Models) (model.Model, error) {
	chosen, err := models.choose(choice)
	if _, isOutage := errors.AsType[*model.Outage](err); err != nil && !isOutage {
		return nil, err
	}
	name := f.nameOf(choice.Requested, models.Default)
	m := &fallbackModel{fallbacks: f, info: model.InfoOf(chosen), service: "model " + name + " and its fallbacks"}
	m.candidates = []candidate{{name, func() (model.Model, error) { return chosen, err }}}
	for _, written := range f.Names {
		if name := f.nameOf(written, ""); !slices.ContainsFunc(m.candidates, func(c candidate) bool { return c.name == name }) {
			fallback := Choice{Role: choice.Role, Requested: written, Fallback: true}
			m.candidates = append(m.candidates, candidate{name, sync.OnceValues(func() (model.Model, error) { return models.choose(fallback) })})
		}
	}
	if len(m.candidates) == 1 {
		return chosen, err
	}
	return m, nil
}

func (m *fallbackModel) Info() model.Info { return m.info }

// Complete leaves the candidates that were down lately for last, so it fails only when it has asked all of them.
func (m *fallbackModel) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	var failures []error
	waiting := slices.Clone(m.candidates)
	for len(waiting) > 0 {
		next, wasDown := m.fallbacks.next(waiting)
		c := waiting[next]
		waiting = slices.Delete(waiting, next, next+1)
		isChosen := c.name == m.candidates[0].name
		tracker := &impatience{OutageTracker: model.OutageTrackerOf(ctx), service: m.service, last: len(waiting) == 0, down: wasDown}
		response, info, err := c.ask(model.WithOutageTracker(ctx, tracker), request)
		m.fallbacks.note(c.name, err)
		_, isOutage := errors.AsType[*model.Outage](err)
		switch {
		case err == nil:
			tracker.Answered(m.service)
			m.tell(request.Progress, c, isChosen, len(failures) > 0)
			if !isChosen {
				response.Model, response.Fallback = cmp.Or(response.Model, info.ID), &info
			}
			return response, nil
		// Whatever keeps a fallback from answering, the session can still wait for the chosen model.
		case ctx.Err() != nil, errors.Is(err, model.ErrContextOverflow), isChosen && !isOutage:
			return nil, err
		}
		failures = append(failures, err)
		if len(waiting) > 0 {
			request.Progress.Warn(fmt.Sprintf("%s (another model is tried in its place)", strings.TrimSuffix(err.Error(), ".")))
		}
	}
	return nil, m.outage(failures)
}

func (c candidate) ask(ctx context.Context, request *model.Request) (*model.Response, model.Info, error) {
	made, err := c.model()
	if err != nil {
		return nil, model.Info{}, fmt.Errorf("model %s cannot be used: %w", c.name, err)
	}
	response, err := made.Complete(ctx, request)
	return response, model.InfoOf(made), err
}

// tell warns when a fallback takes over and when the chosen model is back, but not at each step in between.
func (m *fallbackModel) tell(progress model.Progress, answered candidate, isChosen, afterFailure bool) {
	switch told := m.told.Swap(!isChosen); {
	case isChosen && told:
		progress.Warn("model " + answered.name + " answers again")
	case !isChosen && (!told || afterFailure):
		progress.Warn("model " + m.candidates[0].name + " is down, so the fallback " + answered.name + " has answered")
	}
}

// outage wraps none of the failures, since a fallback's refusal by a cap must not park the session.
func (m *fallbackModel) outage(failures []error) error {
	reasons, waits := make([]string, len(failures)), make([]time.Duration, 0, len(failures))
	for i, err := range failures {
		reasons[i] = strings.TrimSuffix(err.Error(), ".")
		if outage, isOutage := errors.AsType[*model.Outage](err); isOutage {
			waits = append(waits, outage.RetryAfter)
		}
	}
	// The chosen model is among the failures, and its failure is an outage.
	return &model.Outage{Service: m.service, RetryAfter: slices.Min(waits), Err: errors.New("no model answers: " + strings.Join(reasons, "; "))}
}

// An impatience cuts a candidate's retries short while another candidate is left.
type impatience struct {
	model.OutageTracker
	service string
	last    bool
	down    bool
}

// Down allows one retry, since changing the model for a single failure would cost the provider's cache.
func (t *impatience) Down(string) bool {
	if t.last {
		return t.OutageTracker.Down(t.service)
	}
	was := t.down
	t.down = true
	return was
}

// nameOf spells a model with its connection, if it has one.
func (f *Fallbacks) nameOf(written, usual string) string {
	endpoint, id := f.Router.Route(written)
	return strings.TrimPrefix(endpoint.Slug+"/"+cmp.Or(id, usual), "/")
}
