package platform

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

func readOptional(files reader, path string) ([]byte, error) {
	content, err := files.Read(path)
	if problem.Missing(err) {
		return nil, nil
	}
	return content, err
}

func modelIn(files reader) (authored.Model, error) {
	content, err := readOptional(files, authored.SettingsFile)
	settings, _ := authored.ParseSettings(textfile.Text(content)) // it was checked on its way in
	return settings.Model, err
}

func (s *site) settings(model authored.Model) []byte {
	return authored.Settings{Agent: s.agent.Name, Environment: s.Name, Branch: s.Branch, Model: model}.Text()
}

// setModel rewrites the draft's settings. They are a pending change only if the
// model is, or if nothing was ever published.
func (s *site) setModel(model authored.Model) error {
	published, err := modelIn(s.published())
	if err != nil {
		return err
	}
	_, versioned, err := s.history.Current()
	if err != nil {
		return err
	}
	if versioned && model == published {
		_, err = s.draft.WriteQuietly(authored.SettingsFile, s.settings(model))
	} else {
		_, err = s.draft.Write(authored.SettingsFile, s.settings(model))
	}
	return err
}

// stamp brings the names in the draft's settings up to date.
func (s *site) stamp() error {
	model, err := modelIn(s.draft)
	if err != nil {
		return err
	}
	return s.setModel(model)
}

// adopt stages a tree from elsewhere with some edits, and with this environment's names in its settings.
func (s *site) adopt(tree git.Hash, edits map[string]git.Hash) (git.Hash, error) {
	model, err := modelIn(versions.Snapshot{Repo: s.repo.Repo, Tree: tree})
	if err != nil {
		return tree, err
	}
	all := map[string]git.Hash{authored.SettingsFile: s.repo.Stage(git.Object{Kind: git.BlobKind, Data: s.settings(model)})}
	maps.Copy(all, edits)
	return s.repo.Edit(tree, all)
}
