package publishing

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/spec/connection"
)

// maxPushedChanges limits how many files the commits of one push may change in all. A small pack can name vast trees.
const maxPushedChanges = 100_000

// checkNewCommits checks the files of every new commit, since any of them can be read or forked from later.
// It also checks that head is a fast-forward.
func checkNewCommits(env *content.EnvironmentTx, head git.Hash) error {
	changes := 0
	err := env.Repo.Inspect(head, func(commit git.Hash, c git.Change, size int64) error {
		changes++
		if changes > maxPushedChanges {
			return problem.TooLarge("A push changes at most 100,000 files in all. Push fewer commits at a time.")
		}
		if !c.New.IsFile() {
			return nil
		}
		err := checkPushedFile(env, c, size)
		if refusal, ok := errors.AsType[*problem.Problem](err); ok {
			return problem.Invalid(refusal.Code, "Amend commit %s. %s", commit.Short(), refusal.Detail)
		}
		return err
	})
	if err != nil {
		return err
	}
	current, err := env.Repo.Find(head, func(h git.Hash) bool { return h == env.Draft.Head })
	if err != nil {
		return err
	}
	if current.IsZero() {
		return problem.Conflict("branch.rewritten", "History cannot be rewritten, and this is not a fast-forward. Revert the commit, or restore a version.")
	}
	return nil
}

// checkPushedFile refuses a file that could not have been saved through the API either, apart from the repository's own.
func checkPushedFile(env *content.EnvironmentTx, c git.Change, size int64) error {
	if size > versions.MaxFileBytes {
		return problem.TooLarge("%.200s is larger than the limit of 16 MiB. Keep large files in Storage.", c.Path)
	}
	if err := names.CheckPath(c.Path); err != nil {
		return err
	}
	if err := env.CheckFile(c.Path, size); err != nil {
		return err
	}
	if content.IsRepositoryFile(c.Path) {
		return nil
	}
	slug := strings.TrimSuffix(path.Base(c.Path), ".yml")
	if !slices.Contains([]string{authored.SettingsFile, connection.File(slug), authored.MountFile(slug)}, c.Path) {
		return content.CheckWritable(c.Path)
	}
	data, err := env.Repo.Blob(c.New.Hash)
	if err != nil {
		return err
	}
	switch c.Path {
	case connection.File(slug):
		_, err := content.ParseConnection(slug, data)
		return err
	case authored.MountFile(slug):
		if _, err := content.ParseMount(slug, data); err != nil {
			return err
		}
		return env.CheckNoFolder(slug)
	}
	if size > content.MaxDeclarationBytes {
		return problem.TooLarge("%s is at most 256 KiB.", c.Path)
	}
	if _, findings := authored.ParseSettings(textfile.Text(data)); len(findings) > 0 {
		return problem.Findings("settings.invalid", c.Path, findings)
	}
	return nil
}

// checkOwnSettings refuses a tree that brings another environment's settings, as merging a fork's branch does.
// A fork has no files for the connections that it inherits, so such a merge would also delete those connections.
func checkOwnSettings(env *content.EnvironmentTx, tree git.Hash) error {
	before, err := content.ReadOptional(env.Published(), authored.SettingsFile)
	if err != nil {
		return err
	}
	after, err := content.ReadOptional(versions.Snapshot{Repo: env.Repo.Repo, Tree: tree}, authored.SettingsFile)
	if err != nil {
		return err
	}
	settings, _ := authored.ParseSettings(textfile.Text(after)) // checkPushedFile has reported any findings.
	if other, _ := env.Family.Find(settings.Environment); other.ID != "" && other.ID != env.ID && !bytes.Equal(before, after) {
		return problem.Invalid("settings.invalid", "This brings the settings of %s, and perhaps the removal of the connections that it inherits. "+
			"Use archmax env promote, or keep this branch's own .archmax folder in the merge.", other.Name)
	}
	return nil
}
