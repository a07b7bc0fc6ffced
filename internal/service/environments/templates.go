package environments

import (
	"cmp"
	"io/fs"

	"github.com/archmax/archmax/examples"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
	"github.com/archmax/archmax/internal/spec/policy"
)

const (
	starterTemplate = "starter"
	blankTemplate   = "blank"
	// firstPrompt is the prompt that every new agent starts with.
	firstPrompt = "You are a careful colleague. Keep your answers short, and say so when you are not sure.\n"
)

// templateFor returns the name and the files of the chosen template, or of the default one for that kind of agent.
// A template has the workflows and skills of the example of the same name, without the example's local settings.
func templateFor(kind, chosen string) (name string, files map[string][]byte, err error) {
	name = cmp.Or(chosen, starterTemplate)
	if kind == agents.KindAssistant {
		name = cmp.Or(chosen, blankTemplate)
		if name != blankTemplate {
			return "", nil, problem.Invalid("template.invalid", "An assistant has no workflows, so it takes no template.")
		}
	}
	files = map[string][]byte{authored.PromptFile: []byte(firstPrompt)}
	if name == blankTemplate {
		return name, files, nil
	}
	example, err := fs.Sub(examples.FS, name)
	if err != nil {
		return "", nil, err
	}
	err = fs.WalkDir(example, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if policy.Within(path, policy.Workflows) || policy.Within(path, policy.SkillsDir) {
			files[path], err = fs.ReadFile(example, path)
		}
		return err
	})
	return name, files, err
}

// publishTemplate gives an agent's first environment its first version.
func (s *Service) publishTemplate(agent *content.AgentTx, main agents.Environment, template string, files map[string][]byte) error {
	env, err := agent.Load(main)
	if err != nil {
		return err
	}
	edits := map[string]git.Hash{}
	for path, data := range files {
		edits[path] = agent.Repo.Stage(git.Object{Kind: git.BlobKind, Data: data})
	}
	tree, err := env.Adopt(git.EmptyTree, edits)
	if err != nil {
		return err
	}
	_, err = s.Publishing.Commit(env, gate.Pass{}, tree, versions.Version{Kind: versions.Publish, Description: "Created from the " + template + " template"}, breakage.Forcing{})
	return err
}
