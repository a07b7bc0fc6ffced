package model

import "context"

// An OutageTracker is a host that makes sessions wait through an [Outage]. Clients of
// models and tool servers find it in the context of a call.
type OutageTracker interface {
	// Down reports whether sessions wait for the service already. A client then does not retry.
	Down(service string) bool
	// Answered hears that the service has served a call.
	Answered(service string)
}

type trackerKey struct{}

// WithOutageTracker makes the calls under ctx report to tracker.
func WithOutageTracker(ctx context.Context, tracker OutageTracker) context.Context {
	return context.WithValue(ctx, trackerKey{}, tracker)
}

// OutageTrackerOf never returns nil.
func OutageTrackerOf(ctx context.Context) OutageTracker {
	if tracker, ok := ctx.Value(trackerKey{}).(OutageTracker); ok {
		return tracker
	}
	return noTracker{}
}

type noTracker struct{}

func (noTracker) Down(string) bool { return false }

func (noTracker) Answered(string) {}
