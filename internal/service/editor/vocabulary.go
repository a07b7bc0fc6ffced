package editor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// listToolsTime is how long an editor waits for the tool servers.
const listToolsTime = 5 * time.Second

// A Vocabulary is the names that a workflow of the draft can use.
type Vocabulary struct {
	Tools       []string      `json:"tools" nullable:"false" doc:"Those of connections, the kit and the terminal are listed only with agent:write, since it takes a call to each server."`
	Mounts      []string      `json:"mounts" nullable:"false"`
	Skills      []string      `json:"skills" nullable:"false"`
	Connections []string      `json:"connections" nullable:"false"`
	Warnings    []wire.Notice `json:"warnings" nullable:"false"`
}

// Vocabulary lists the names that the draft's workflows can use. A tool server that does not answer only gives a warning.
func (s *Service) Vocabulary(ctx context.Context, ref *content.EnvironmentRef) (Vocabulary, error) {
	var setup *runner.SharedSetup
	v, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (v Vocabulary, err error) {
		if v, err = s.vocabulary(env); err == nil && ref.Agent.Role.Grants(access.WriteAgent) {
			setup, err = s.Runner.SetupFor(env, git.Hash{})
		}
		return v, err
	})
	if setup == nil {
		return v, err
	}
	defer setup.Release()
	ctx, cancel := context.WithTimeout(ctx, listToolsTime)
	defer cancel()
	v.Tools = append(v.Tools, setup.BuiltInToolNames()...)
	served, failed := setup.ServerToolNames(ctx)
	if v.Tools = append(v.Tools, served...); failed != nil {
		v.Warnings = append(v.Warnings, wire.Notice{Code: "tools.unlisted", Message: "The tools of the connections are left out: " + failed.Error() + "."})
	}
	return v, err
}

func (s *Service) vocabulary(env *content.EnvironmentTx) (v Vocabulary, err error) {
	files, err := env.Draft.Snapshot()
	if err != nil {
		return v, err
	}
	l, err := env.MountLayout(files)
	if err != nil {
		return v, err
	}
	tree, err := s.Content.Outline(files, l)
	if err != nil {
		return v, err
	}
	connections, err := env.ConnectionsFor(files)
	if err != nil {
		return v, err
	}
	v = Vocabulary{Tools: slices.Concat(workflow.DefaultTools, workflow.OptionalTools), Mounts: sortedKeys(l), Skills: []string{}, Connections: sortedKeys(connections), Warnings: []wire.Notice{}}
	for _, skill := range tree.Skills() {
		if !skill.Broken {
			v.Skills = append(v.Skills, skill.Slug)
		}
	}
	slugs, err := workflow.List(files.FS())
	for _, slug := range slugs {
		v.Tools = append(v.Tools, workflow.DelegationPrefix+slug, workflow.StartPrefix+slug)
	}
	return v, err
}

func sortedKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))...)
}
