package content

import (
	"maps"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// ModelsIn returns the models that the settings file names.
func ModelsIn(files reader) (authored.Models, error) {
	content, err := ReadOptional(files, authored.SettingsFile)
	settings, _ := authored.ParseSettings(textfile.Text(content)) // it was checked on its way in
	return settings.Models, err
}

// SettingsFile returns the content of this environment's settings file for some models. The file also holds the names of
// the agent, the environment and its branch, copied from the database.
func (env *EnvironmentTx) SettingsFile(models authored.Models) []byte {
	return authored.Settings{Agent: env.Agent.Name, Environment: env.Name, Branch: env.Branch, Models: models}.Text()
}

// setModels rewrites the draft's settings file. The file counts as a pending change only if the models differ from the
// published ones, or if nothing was ever published.
func (env *EnvironmentTx) setModels(models authored.Models) error {
	published, err := ModelsIn(env.Published())
	if err != nil {
		return err
	}
	_, versioned, err := env.History.Current()
	if err != nil {
		return err
	}
	if versioned && models.Equal(published) {
		_, err = env.Draft.WriteQuietly(authored.SettingsFile, env.SettingsFile(models))
	} else {
		_, err = env.Draft.Write(authored.SettingsFile, env.SettingsFile(models))
	}
	return err
}

// RefreshSettings updates the names in the draft's settings file, for example after a rename.
func (env *EnvironmentTx) RefreshSettings() error {
	models, err := ModelsIn(env.Draft)
	if err != nil {
		return err
	}
	return env.setModels(models)
}

// Adopt prepares a tree from elsewhere, such as another environment or a template, to be committed here. It writes this
// environment's names into the settings file, applies edits, which map paths to blobs, and returns the new tree.
func (env *EnvironmentTx) Adopt(tree git.Hash, edits map[string]git.Hash) (git.Hash, error) {
	models, err := ModelsIn(versions.Snapshot{Repo: env.Repo.Repo, Tree: tree})
	if err != nil {
		return tree, err
	}
	all := map[string]git.Hash{authored.SettingsFile: env.Repo.Stage(git.Object{Kind: git.BlobKind, Data: env.SettingsFile(models)})}
	maps.Copy(all, edits)
	return env.Repo.Edit(tree, all)
}
