package platform

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// listToolsTime is how long an editor waits for the tool servers.
const listToolsTime = 5 * time.Second

// A Vocabulary is the names that a workflow of the draft can use.
type Vocabulary struct {
	Tools       []string `json:"tools" nullable:"false" doc:"Those of connections, the kit and the terminal are listed only with agent:write, since it takes a call to each server."`
	Mounts      []string `json:"mounts" nullable:"false"`
	Skills      []string `json:"skills" nullable:"false"`
	Connections []string `json:"connections" nullable:"false"`
	Warnings    []Notice `json:"warnings" nullable:"false"`
}

// Vocabulary gives a warning, and the other names, if a tool server does not answer.
func (e *EnvironmentScope) Vocabulary(ctx context.Context) (Vocabulary, error) {
	var st *stage
	v, err := reading(ctx, e, func(s *site) (v Vocabulary, err error) {
		if v, err = s.vocabulary(); err == nil && e.agent.role.Grants(access.WriteAgent) {
			st, err = s.stage(git.Hash{})
		}
		return v, err
	})
	if st == nil {
		return v, err
	}
	defer st.leave()
	ctx, cancel := context.WithTimeout(ctx, listToolsTime)
	defer cancel()
	for _, tool := range st.config.Tools {
		v.Tools = append(v.Tools, tool.Name)
	}
	served, failed := st.tools.ToolNames(ctx)
	if v.Tools = append(v.Tools, served...); failed != nil {
		v.Warnings = append(v.Warnings, Notice{"tools.unlisted", "The tools of the MCP connections are left out: " + failed.Error() + "."})
	}
	return v, err
}

func (s *site) vocabulary() (v Vocabulary, err error) {
	content, err := s.draft.Snapshot()
	if err != nil {
		return v, err
	}
	l, err := s.layoutOf(content)
	if err != nil {
		return v, err
	}
	tree, err := s.caller.p.outline(content, l)
	if err != nil {
		return v, err
	}
	connections, err := s.connectionsFor(content)
	if err != nil {
		return v, err
	}
	v = Vocabulary{Tools: slices.Concat(workflow.DefaultTools, workflow.OptionalTools), Mounts: sortedKeys(l), Skills: []string{}, Connections: sortedKeys(connections), Warnings: []Notice{}}
	for _, skill := range tree.Skills() {
		if !skill.Broken {
			v.Skills = append(v.Skills, skill.Slug)
		}
	}
	slugs, err := workflow.List(content.FS())
	for _, slug := range slugs {
		v.Tools = append(v.Tools, workflow.DelegationPrefix+slug)
	}
	return v, err
}

func sortedKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))...)
}
