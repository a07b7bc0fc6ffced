package content

import (
	"maps"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// ModelIn returns the model that the settings file names, or the zero Model if there is none.
func ModelIn(files reader) (authored.Model, error) {
	content, err := ReadOptional(files, authored.SettingsFile)
	settings, _ := authored.ParseSettings(textfile.Text(content)) // it was checked on its way in
	return settings.Model, err
}

// SettingsFile returns the content of this environment's settings file for a model. The file also holds the names of
// the agent, the environment and its branch, copied from the database.
func (env *EnvironmentTx) SettingsFile(model authored.Model) []byte {
	return authored.Settings{Agent: env.Agent.Name, Environment: env.Name, Branch: env.Branch, Model: model}.Text()
}

// setModel rewrites the draft's settings file. The file counts as a pending change only if the model differs from the
// published one, or if nothing was ever published.
func (env *EnvironmentTx) setModel(model authored.Model) error {
	published, err := ModelIn(env.Published())
	if err != nil {
		return err
	}
	_, versioned, err := env.History.Current()
	if err != nil {
		return err
	}
	if versioned && model == published {
		_, err = env.Draft.WriteQuietly(authored.SettingsFile, env.SettingsFile(model))
	} else {
		_, err = env.Draft.Write(authored.SettingsFile, env.SettingsFile(model))
	}
	return err
}

// RefreshSettings updates the names in the draft's settings file, for example after a rename.
func (env *EnvironmentTx) RefreshSettings() error {
	model, err := ModelIn(env.Draft)
	if err != nil {
		return err
	}
	return env.setModel(model)
}

// Adopt prepares a tree from elsewhere, such as another environment or a template, to be committed here. It writes this
// environment's names into the settings file, applies edits, which map paths to blobs, and returns the new tree.
func (env *EnvironmentTx) Adopt(tree git.Hash, edits map[string]git.Hash) (git.Hash, error) {
	model, err := ModelIn(versions.Snapshot{Repo: env.Repo.Repo, Tree: tree})
	if err != nil {
		return tree, err
	}
	all := map[string]git.Hash{authored.SettingsFile: env.Repo.Stage(git.Object{Kind: git.BlobKind, Data: env.SettingsFile(model)})}
	maps.Copy(all, edits)
	return env.Repo.Edit(tree, all)
}
