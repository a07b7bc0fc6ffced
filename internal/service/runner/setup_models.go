package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/connection"
)

var errNoModel = errors.New("no model is configured for this environment; choose one on the Agent page, or with archmax profile set --model")

// modelSetup is what the sessions of a SharedSetup share of their models.
type modelSetup struct {
	router    assemble.Router
	usual     string
	fallbacks *assemble.Fallbacks
	// limits has the maxConcurrentSessions of each llm connection, by slug. Most is zero where there is none.
	limits map[string]sessions.Limit
}

// modelSetupOf never fails. If a connection cannot be used, asking for one of its models says why.
func (s *Service) modelSetupOf(in inputs, chosen authored.Models, files fs.FS, place sessions.Place) modelSetup {
	m := modelSetup{usual: chosen.Agent.Model, limits: map[string]sessions.Limit{}}
	endpoints := map[string]*assemble.Endpoint{}
	for slug, c := range in.Connections {
		if c.Kind == connection.LLM {
			endpoints[slug] = s.endpointOf(in, c, files)
			// Environments that inherit a connection share its limit.
			m.limits[slug] = sessions.Limit{Name: "connection " + slug, Scope: cmp.Or(c.OwnerID, place.EnvironmentID), Most: c.MaxConcurrentSessions}
		}
	}
	m.router = assemble.Router{Usual: endpoints[chosen.Agent.Connection], Named: func(slug string) *assemble.Endpoint { return endpoints[slug] }}
	if chosen.Agent == (authored.Model{}) {
		m.router.Usual = assemble.Unusable("", errNoModel)
	} else if m.router.Usual == nil {
		m.router.Usual = assemble.Unusable("", errors.New(content.NoModelConnection(chosen.Agent).Message))
	}
	var names []string
	for _, fallback := range chosen.Fallbacks {
		if endpoints[fallback.Connection] != nil { // or else its whole name would go to the usual connection
			names = append(names, fallback.String())
		}
	}
	if names != nil {
		m.fallbacks = &assemble.Fallbacks{Names: names, Router: m.router, Now: s.Now, OnChange: func(name string, err error) {
			if err != nil {
				s.Log.Warn("a model is down, and others are asked in its place", "environment", place.EnvironmentID, "model", name, "error", err)
			} else {
				s.Log.Info("a model answers again", "environment", place.EnvironmentID, "model", name)
			}
		}}
	}
	return m
}

func (s *Service) endpointOf(in inputs, c content.Connection, files fs.FS) *assemble.Endpoint {
	key := func() (string, error) {
		if err := in.redirected(c.Slug); err != nil {
			return "", err
		}
		key, err := c.Secret(s.Vault, in.Credentials)
		if err != nil { // Like a refused key, this can be put right while sessions wait.
			return "", &model.Outage{Service: "connection '" + c.Slug + "'", Err: err}
		}
		return key, nil
	}
	return &assemble.Endpoint{Slug: c.Slug, Keys: c.Keys, Key: key, Files: files, Transport: s.Outbound}
}

// redirected fails for a model's connection that a gate keeps from being contacted.
func (in inputs) redirected(slug string) error {
	if why := in.restraint.Redirected[slug]; why != "" {
		return fmt.Errorf("%w: the model's connection %s is not used, because %s", engine.ErrRefused, slug, why)
	}
	return nil
}

// modelsOf gives the models of one run. Cases and rehearsals get no fallbacks, since they are there to try the model that is chosen.
func (r *Run) modelsOf(shared modelSetup) assemble.Models {
	beforeCall := func(_ context.Context, connection string, request *model.Request) error {
		if err := r.handOverIfStopping(request); err != nil {
			return err
		}
		return r.takeSlotNow(shared.limits[connection])
	}
	models := assemble.Models{Default: shared.usual, Make: shared.router.Maker(assemble.CallHooks{BeforeCall: beforeCall, Meter: r.reserveCost})}
	if r.Lease.Mode != sessions.Evaluating {
		models.Fallbacks = shared.fallbacks
	}
	return models
}

// handOverIfStopping lets a node that is stopping hand the session to another node. It does so
// before a model call of the root workflow, because nothing else of the session runs then.
func (r *Run) handOverIfStopping(request *model.Request) error {
	if r.service.runs.stopping() && r.Lease.Mode != sessions.Evaluating && request.Purpose == model.ForAgent && request.Workflow == r.Lease.Workflow {
		r.stopMachines()
		r.Lease.HandOver()
	}
	return r.Lease.Err()
}
