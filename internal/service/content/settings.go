package content

import (
	"maps"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// A reader is a draft or a snapshot.
type reader interface {
	Read(path string) ([]byte, error)
}

func ReadOptional(files reader, path string) ([]byte, error) {
	content, err := files.Read(path)
	if problem.Missing(err) {
		return nil, nil
	}
	return content, err
}

func ModelIn(files reader) (authored.Model, error) {
	content, err := ReadOptional(files, authored.SettingsFile)
	settings, _ := authored.ParseSettings(textfile.Text(content)) // it was checked on its way in
	return settings.Model, err
}

func (env *EnvironmentTx) SettingsFile(model authored.Model) []byte {
	return authored.Settings{Agent: env.Agent.Name, Environment: env.Name, Branch: env.Branch, Model: model}.Text()
}

// setModel rewrites the draft's settings. They are a pending change only if the
// model is, or if nothing was ever published.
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

// RefreshSettings brings the names in the draft's settings up to date.
func (env *EnvironmentTx) RefreshSettings() error {
	model, err := ModelIn(env.Draft)
	if err != nil {
		return err
	}
	return env.setModel(model)
}

// Adopt stages a tree from elsewhere with some edits, and with this environment's names in its settings.
func (env *EnvironmentTx) Adopt(tree git.Hash, edits map[string]git.Hash) (git.Hash, error) {
	model, err := ModelIn(versions.Snapshot{Repo: env.Repo.Repo, Tree: tree})
	if err != nil {
		return tree, err
	}
	all := map[string]git.Hash{authored.SettingsFile: env.Repo.Stage(git.Object{Kind: git.BlobKind, Data: env.SettingsFile(model)})}
	maps.Copy(all, edits)
	return env.Repo.Edit(tree, all)
}
