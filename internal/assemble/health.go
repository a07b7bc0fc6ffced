package assemble

import (
	"errors"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

// A model that is down is passed over for shortestRest. If its endpoint asks for a longer wait, it gets that, up to longestRest.
const (
	shortestRest = 30 * time.Second
	longestRest  = 10 * time.Minute
)

// Fallbacks are the models that answer while another is down. Sessions share them, so that one finds out for all which
// models are down. The fields must not change once they are in use.
type Fallbacks struct {
	// Names are in the order in which they are tried, and are written as a workflow names a model.
	Names  []string
	Router Router
	// Now defaults to time.Now.
	Now func() time.Time
	// OnChange, unless nil, hears when a model goes down, and with a nil error when it answers again.
	OnChange func(name string, err error)

	mu   sync.Mutex
	down map[string]*rest
}

// A rest is the time for which a model is passed over.
type rest struct {
	until time.Time
	// probing is set while one call finds out whether the model is back. That may hang for minutes, so the others do not join it.
	probing bool
}

func (f *Fallbacks) now() time.Time {
	if f.Now == nil {
		return time.Now()
	}
	return f.Now()
}

// next chooses the first candidate that is not at rest, or else the very first. Call note once it has been asked.
func (f *Fallbacks) next(candidates []candidate) (index int, wasDown bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, c := range candidates {
		if r := f.down[c.name]; r == nil {
			return i, false
		} else if !r.probing && !f.now().Before(r.until) {
			r.probing = true
			return i, true
		}
	}
	return 0, true
}

// note records how a call has ended. An error that is no outage says nothing of the model.
func (f *Fallbacks) note(name string, err error) {
	outage, isOutage := errors.AsType[*model.Outage](err)
	f.mu.Lock()
	r, wasDown := f.down[name]
	switch {
	case err == nil:
		delete(f.down, name)
	case isOutage:
		if f.down == nil {
			f.down = map[string]*rest{}
		}
		f.down[name] = &rest{until: f.now().Add(min(max(outage.RetryAfter, shortestRest), longestRest))}
	case wasDown:
		r.probing = false
	}
	f.mu.Unlock()
	if f.OnChange != nil && (err == nil && wasDown || isOutage && !wasDown) {
		f.OnChange(name, err)
	}
}
