package runner

import (
	"context"
	"errors"
	"io/fs"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/connection"
)

var errNoModel = errors.New("no model is configured for this environment; choose one on the Agent page, or with archmax profile set --model")

// modelSource never fails. If the chosen connection cannot be used, asking for a model says why.
func (s *Service) modelSource(in inputs, chosen authored.Model, files fs.FS) assemble.ModelSource {
	c := in.Connections[chosen.Connection]
	switch {
	case chosen == authored.Model{}:
		return assemble.NoModels(errNoModel)
	case c.Kind != connection.LLM:
		return assemble.NoModels(errors.New(content.ModelProblems(chosen, in.Connections)[0].Message))
	}
	key, err := c.Secret(s.Vault, in.Credentials)
	if err != nil { // Like a refused key, this can be put right while sessions wait.
		return assemble.NoModels(&model.Outage{Service: "connection '" + chosen.Connection + "'", Err: err})
	}
	return assemble.ConnectionModels(assemble.ModelConnection{Connection: c.Keys, Key: key, Default: chosen.Model, Files: files, Transport: s.Outbound})
}

// handOverIfStopping lets a node that is stopping hand the session to another node. It does so
// before a model call of the root workflow, because nothing else of the session runs then.
func (r *Run) handOverIfStopping(_ context.Context, request *model.Request) error {
	if r.service.runs.stopping() && r.Lease.Mode != sessions.Evaluating && request.Purpose == model.ForAgent && request.Workflow == r.Lease.Workflow {
		r.stopMachines()
		r.Lease.HandOver()
	}
	return r.Lease.Err()
}
