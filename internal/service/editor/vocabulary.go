package editor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	// listToolsTime is how long an editor waits for the tool servers.
	listToolsTime = 5 * time.Second
	maxAbout      = 200
)

// aboutBuiltIn is for authors. What the model is told of these tools is about their arguments.
var aboutBuiltIn = map[string]string{
	workflow.ToolLs: "Lists a folder.", workflow.ToolReadFile: "Reads a text file, a document or a picture.",
	workflow.ToolGlob: "Finds files by name.", workflow.ToolGrep: "Searches the text of files.",
	workflow.ToolWriteFile: "Creates or replaces a file.", workflow.ToolEditFile: "Replaces a piece of text in a file.",
	workflow.ToolAppendFile: "Adds text to the end of a file.", workflow.ToolCopyFile: "Copies a file.",
	workflow.ToolMoveFile: "Moves or renames a file.", workflow.ToolRemoveFile: "Deletes a file.",
	workflow.ToolWriteTodos: "Keeps the agent's own to-do list.",
	workflow.ToolEval:       "Runs JavaScript that the agent writes, with this state's tools.",
	workflow.ToolRun:        "Runs a JavaScript file, with this state's tools.",
}

// A Vocabulary is the names that a workflow of the draft can use.
type Vocabulary struct {
	Tools       []string          `json:"tools" nullable:"false" doc:"Those of connections, the kit and the terminal are listed only with agent:write, since it takes a call to each server."`
	Controls    []string          `json:"controls" nullable:"false" doc:"The control tools, which need no grant."`
	About       map[string]string `json:"about" doc:"What each tool does."`
	Mounts      []string          `json:"mounts" nullable:"false"`
	Skills      []string          `json:"skills" nullable:"false"`
	Connections []string          `json:"connections" nullable:"false"`
	Warnings    []wire.Notice     `json:"warnings" nullable:"false"`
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
	offered, failed := setup.OfferedTools(ctx)
	for name, about := range offered {
		v.About[name] = value.Shorten(about, maxAbout)
	}
	if v.Tools = append(v.Tools, sortedKeys(offered)...); failed != nil {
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
	v.Controls, v.About = workflow.ControlTools, maps.Clone(aboutBuiltIn)
	for _, skill := range tree.Skills() {
		if !skill.Broken {
			v.Skills = append(v.Skills, skill.Slug)
		}
	}
	slugs, err := workflow.List(files.FS())
	for _, slug := range slugs {
		v.Tools = append(v.Tools, workflow.DelegationPrefix+slug, workflow.StartPrefix+slug)
		v.About[workflow.DelegationPrefix+slug] = "Runs the workflow " + slug + ", and waits for its result."
		v.About[workflow.StartPrefix+slug] = "Starts a session of the workflow " + slug + ", which runs by itself."
	}
	return v, err
}

func sortedKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))...)
}
