package remote

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/checkout"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
)

// A lateServer takes as long as its host name says. It has no socket, which would hold up the fake clock.
type lateServer struct{}

func (lateServer) RoundTrip(request *http.Request) (*http.Response, error) {
	delay, err := time.ParseDuration(request.URL.Host)
	if err != nil {
		return nil, err
	}
	<-time.After(delay)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"kind":"completed"}`))}, nil
}

var registerLateServer = sync.OnceFunc(func() { http.DefaultTransport.(*http.Transport).RegisterProtocol("late", lateServer{}) })

func TestASlowFiringSaysWhereToLookAndIsStillAwaited(t *testing.T) {
	registerLateServer()
	for delay, hinted := range map[string]bool{"14s": false, "1h": true} {
		synctest.Test(t, func(t *testing.T) {
			stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
			if err != nil {
				t.Fatal(err)
			}
			defer stderr.Close()
			r := &runner{
				Env: &command.Env{Err: term.NewScreen(stderr)}, ctx: t.Context(), client: client.New("late://"+delay, ""),
				target: checkout.Target{Agent: "clerk", Environment: "main"},
			}
			answer, err := r.awaitFiring(client.Request{Method: http.MethodPost, Path: "/sessions"})
			said, _ := os.ReadFile(stderr.Name())
			if err != nil || answer["kind"] != "completed" || strings.Contains(string(said), " session list clerk/main") != hinted {
				t.Errorf("after %s: %v, %v, and it said %q", delay, answer, err, said)
			}
		})
	}
}
