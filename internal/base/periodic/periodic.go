// Package periodic repeats background work.
package periodic

import (
	"context"
	"log/slog"
	"time"
)

// Every runs work now and then at each interval, until ctx ends. Of a series of failures it logs only the first.
func Every(ctx context.Context, log *slog.Logger, interval time.Duration, what string, work func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		err := work(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn(what+" failed, and is tried again", "error", err)
		}
		select {
		case <-ticker.C:
			failing = err != nil
		case <-ctx.Done():
			return
		}
	}
}
