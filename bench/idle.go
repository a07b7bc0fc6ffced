package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	idleReaders = 500
	capWaiters  = 300
	// The database is watched for idleWindow, once the sessions have had settleTime to come to rest.
	settleTime, idleWindow = 3 * time.Second, 10 * time.Second
)

const reviewWorkflow = `states:
  review:
    type: human
    triggers: { manual: }
    instructions: Is this right?
    transitions: [{ to: finish, type: approve, description: It is }]
  finish:
    instructions: Say that you are done.
`

// measureIdle reports what the server asks of PostgreSQL while readers and sessions only wait.
func measureIdle(table io.Writer, archmax string, p *postgres, runs int) error {
	costs := make([]cost, runs)
	for i := range costs {
		var err error
		if costs[i], err = inNewPlace(p, func(at place) (cost, error) { return idle(archmax, at) }); err != nil {
			return err
		}
	}
	c := median(costs)
	fmt.Fprintf(table, "idle readers\tsessions that wait for a cap\tstatements a second\t\n%d\t%d\t%.1f\t\n", idleReaders, capWaiters, float64(c.statements)/c.wall.Seconds())
	return nil
}

func idle(program string, at place) (cost, error) {
	// Once the cap is set, the model holds its answers. The first calls then stay in flight, and leave no room for the rest.
	var holding atomic.Bool
	var inFlight atomic.Int64
	release, model := make(chan struct{}), &scriptedModel{job: job{calls: 1}}
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if holding.Load() {
			inFlight.Add(1)
			<-release
		}
		model.ServeHTTP(w, r)
	}))
	defer endpoint.Close()
	at.modelURL = endpoint.URL
	return withServer(program, at, map[string]string{"review": reviewWorkflow}, func(a api) (cost, error) {
		defer close(release)
		var following atomic.Int64
		if err := several(idleReaders, func() error { return a.followParkedSession(&following) }); err != nil {
			return cost{}, err
		}
		holding.Store(true)
		start := func() error {
			return a.call("POST", environment+"/sessions", `{"workflow": "notes", "mode": "production", "message": "Go"}`, "")
		}
		if err := errors.Join(a.call("PUT", environment+"/spend-caps/notes", `{"period": "day", "usd": 1}`, ""), several(capWaiters, start)); err != nil {
			return cost{}, err
		}
		time.Sleep(settleTime)
		// Those that got room are not waiting, so as many more are started.
		admitted := inFlight.Load()
		if err := several(int(admitted), start); err != nil {
			return cost{}, err
		}
		time.Sleep(settleTime)
		c, err := at.database.during(func() error { time.Sleep(idleWindow); return nil })
		if err != nil {
			return c, err
		}
		var running struct{ Items []json.RawMessage }
		err = a.fetch("GET", environment+"/sessions?status=running&limit=1000", "", &running)
		if waiting := int64(len(running.Items)) - inFlight.Load(); err == nil && (waiting != capWaiters || following.Load() != idleReaders) {
			err = fmt.Errorf("at the end, %d sessions were waiting and %d readers following", waiting, following.Load())
		}
		return c, err
	})
}

// followParkedSession starts a session that waits for a decision, and counts its reader for as long as the stream is open.
func (a api) followParkedSession(following *atomic.Int64) error {
	var outcome struct{ SessionID, Status string }
	if err := a.fetch("POST", environment+"/sessions?wait=true", `{"workflow": "review", "mode": "production", "message": "Go"}`, &outcome); err != nil {
		return err
	}
	if outcome.Status != "awaiting_decision" {
		return fmt.Errorf("a session that should have parked is %s", outcome.Status)
	}
	events, err := a.open("GET", environment+"/sessions/"+outcome.SessionID+"/events", "")
	if err != nil {
		return err
	}
	following.Add(1)
	go func() {
		defer following.Add(-1)
		defer events.Close()
		_, _ = io.Copy(io.Discard, events) // it ends with the server
	}()
	return nil
}

// several does something so many times, a few at once.
func several(times int, do func() error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for range times {
		group.Go(do)
	}
	return group.Wait()
}
