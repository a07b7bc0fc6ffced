// Package httpapi puts the services on HTTP: the API, the app, git, sign-in and health.
// It has no rules of its own. Each route names its permission, which is checked
// before its body is read, and the same table gives the OpenAPI document.
package httpapi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/VictoriaMetrics/metrics"
	"github.com/danielgtaylor/huma/v2"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/base/problem"
)

const (
	apiPrefix = "/api/v1"

	maxHeaderBytes = 64 << 10
	// drainTime is how long a stop waits for the requests under way.
	drainTime = 25 * time.Second
)

// Options may all be zero.
type Options struct {
	// PublicURL is the origin that people reach the server at, if it is behind a proxy.
	PublicURL string
	OIDC      OIDC
	Version   string
	Log       *slog.Logger
}

// A Server is an http.Handler.
type Server struct {
	Options
	app      *app.App
	mux      *http.ServeMux
	spec     *huma.OpenAPI
	sameSite *http.CrossOriginProtection
	metrics  *metrics.Set
	provider provider
	// index is the app's page.
	index []byte
	// toolWait is how long a call of an MCP tool waits for its outcome.
	toolWait time.Duration
}

// New fails for a PublicURL that is not an origin.
func New(node *app.App, o Options) (*Server, error) {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	s := &Server{Options: o, app: node, mux: http.NewServeMux(), spec: newSpec(o.Version), sameSite: http.NewCrossOriginProtection(), metrics: metrics.NewSet(), toolWait: defaultToolWait}
	if o.PublicURL != "" {
		if err := s.sameSite.AddTrustedOrigin(o.PublicURL); err != nil {
			return nil, err
		}
	}
	for _, register := range []func(){
		s.accountRoutes, s.organizationRoutes, s.agentRoutes, s.draftRoutes, s.versionRoutes, s.connectionRoutes, s.storageRoutes,
		s.sessionRoutes, s.triggerRoutes, s.spendRoutes, s.hookRoutes, s.gitRoutes, s.oidcRoutes, s.pageRoutes, s.healthRoutes,
		s.mcpRoutes, s.aguiRoutes, s.kitRoutes, s.signInRoutes, s.notificationRoutes, s.operationRoutes,
	} {
		register()
	}
	document := sync.OnceValues(s.spec.MarshalJSON)
	s.handle("GET "+apiPrefix+"/openapi.json", func(c *call) error {
		text, err := document()
		if err == nil {
			c.send(http.StatusOK, jsonType, text)
		}
		return err
	})
	s.handle("/", s.noRoute)
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	// The mux would redirect such a path to another file's.
	if path := r.URL.Path; strings.Contains(path, "//") || strings.Contains(path+"/", "/./") || strings.Contains(path+"/", "/../") ||
		!utf8.ValidString(path) || strings.ContainsRune(path, 0) {
		s.serve(w, r, func(*call) error {
			return problem.Invalid("path.invalid", "The URL's path must be UTF-8 text without an empty, . or .. segment.")
		})
		return
	}
	s.mux.ServeHTTP(w, withOrganizationInHeader(r))
}

func (s *Server) handle(pattern string, work func(*call) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, work) })
}

func (s *Server) noRoute(c *call) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: c.r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return problem.New(http.StatusNotFound, "route.not_found", "There is no such route. %s/openapi.json lists them.", apiPrefix)
	}
	c.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return problem.New(http.StatusMethodNotAllowed, "route.method", "This route takes %s.", strings.Join(allowed, ", "))
}

// Serve answers until ctx ends, then takes no more requests, lets those under way finish,
// and hands its sessions on.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	handOver, err := s.app.Start(ctx)
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	running.Go(handOver)
	running.Go(func() {
		<-ctx.Done()
		s.Log.Info("stopping")
		drain, done := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
		defer done()
		if server.Shutdown(drain) != nil {
			s.Log.Warn("cutting off the requests that are still running")
			_ = server.Close()
		}
	})
	err = server.Serve(listener)
	cancel()
	running.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
