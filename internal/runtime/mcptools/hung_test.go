package mcptools

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// silence takes requests and answers none. It dials nothing.
type silence struct{}

func (silence) RoundTrip(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

// The clock is synctest's, so the times are exact and cost nothing.
func TestHungServersCostOneTimeoutAndOnlyToThoseWhoNeedThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := fstest.MapFS{}
		for _, slug := range []string{"farm", "mill"} {
			files[connection.File(slug)] = &fstest.MapFile{Data: []byte("version: 1\nkind: mcp\nurl: http://127.0.0.1:1\n")}
		}
		for slug, tools := range map[string]string{"both": "farm__echo, mill__echo", "one": "farm__echo", "neither": "read_file"} {
			spec := "states: {work: {instructions: Work., triggers: {manual: {}}, tools: {allow: [" + tools + "]}}}"
			files[workflow.File(slug, workflow.SpecFile)] = &fstest.MapFile{Data: []byte(spec)}
		}
		pool := NewPool(Host{Authored: files, Transport: silence{}})
		defer pool.Close()
		space, err := workspace.Open(workspace.DefaultMounts(files), nil)
		if err != nil {
			t.Fatal(err)
		}
		e, err := engine.New(engine.Config{Authored: files, Workspace: space, ToolsFor: pool.ToolsFor})
		if err != nil {
			t.Fatal(err)
		}

		start := time.Now()
		var loads sync.WaitGroup
		defer loads.Wait()
		load := func(slug string, patience, wantAfter time.Duration, want func(error) bool) {
			loads.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if _, err := e.Load(ctx, slug); !want(err) || time.Since(start) != wantAfter {
					t.Errorf("%s, with %s to wait, ended after %s: %v", slug, patience, time.Since(start), err)
				}
			})
			synctest.Wait()
		}
		gaveUp := func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }
		outage := func(err error) bool { return errors.As(err, new(*model.Outage)) }
		load("both", 20*time.Second, 20*time.Second, gaveUp) // the attempts outlast the one who started them
		load("both", time.Second, time.Second, gaveUp)
		for _, slug := range []string{"both", "both", "both", "one", "one"} {
			load(slug, time.Hour, connectTimeout, outage)
		}
		load("neither", time.Hour, 0, func(err error) bool { return err == nil })
	})
}

func TestToolNamesContactsAllServersAtOnce(t *testing.T) {
	pool, sites := estate(t)
	var contacted sync.WaitGroup
	contacted.Add(len(sites))
	for _, s := range sites {
		arrive, answer := sync.OnceFunc(contacted.Done), overHTTP(orchard(nil), nil)
		s.become(func(w http.ResponseWriter, r *http.Request) {
			arrive()
			contacted.Wait()
			answer(w, r)
		})
	}
	names, err := pool.ToolNames(t.Context())
	wantPhrases(t, []any{names, err}, "[farm__echo mill__echo] <nil>")
}
