package transport

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

const stallLimit = 10 * time.Minute

var errStalled = errors.New("no data came from the model for 10 minutes")

// A Watcher follows an answer as it arrives. The provider tells it of each piece.
type Watcher struct {
	progress model.Progress
	// stall cancels the attempt when it runs out.
	stall *time.Timer
	shown bool
	// produced is set once the model has written or thought anything, and outputBytes counts that.
	produced    bool
	outputBytes int64
	header      http.Header
}

// Header gives the headers of the response that [Client.Post] has received.
func (w *Watcher) Header() http.Header { return w.header }

// Alive notes data from the model. A keep-alive message does not count.
func (w *Watcher) Alive() { w.stall.Reset(stallLimit) }

// Output counts a piece of the model's text, reasoning or tool calls, for the meter.
func (w *Watcher) Output(size int) {
	w.produced = true
	w.outputBytes += int64(size)
}

// Text shows the next piece of the answer to whoever follows the session.
func (w *Watcher) Text(piece string) {
	if piece != "" {
		w.shown = true
		w.progress.Text(piece)
	}
}

// HasText reports whether this attempt has shown any text.
func (w *Watcher) HasText() bool { return w.shown }

// attempt sends the call once. If that fails, it withdraws the text it showed, unless the caller has stopped it.
func attempt(caller context.Context, call Call) (Consumed, *Failure) {
	ctx, cancel := context.WithCancelCause(caller)
	defer cancel(nil)
	watch := &Watcher{progress: call.Progress, stall: time.AfterFunc(stallLimit, func() { cancel(errStalled) })}
	defer watch.stall.Stop()

	usage, err := call.Send(ctx, watch)
	if err == nil {
		return Consumed{Billable: true, Usage: usage}, nil
	}
	failed := asFailure(ctx, err)
	if watch.shown && caller.Err() == nil {
		call.Progress.Discard()
	}
	if failed.Finished {
		return Consumed{Billable: true, Usage: failed.Usage}, failed
	}
	// When it is the caller who hangs up, a healthy model has most likely read the request.
	abandoned := caller.Err() != nil && !failed.rejected
	return Consumed{Billable: watch.produced || abandoned, BrokeOff: true, OutputBytes: watch.outputBytes}, failed
}
