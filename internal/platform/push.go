package platform

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/spec/connection"
)

// maxPushedChanges bounds the files that all of a push's commits change, since small trees can name vast ones.
const maxPushedChanges = 100_000

// Branches also gives the default environment's.
func (a *AgentScope) Branches(ctx context.Context) (branches []git.Branch, main string, err error) {
	err = a.read(ctx, func(b *bench) (err error) {
		e, _ := b.family.Where(func(e agents.Environment) bool { return e.Default })
		branches, err = b.repo.Branches()
		main = e.Branch
		return err
	})
	return branches, main, err
}

// Fetch answers git. It holds no transaction, so a slow client holds up nobody.
func (a *AgentScope) Fetch(ctx context.Context, w io.Writer, request io.Reader) error {
	branches, main, err := a.Branches(ctx)
	if err != nil {
		return err
	}
	return versions.Open(a.caller.p.db.Live(ctx), a.agent.ID).ServeFetch(w, request, branches, main)
}

// Push publishes each update, or notes in it why not. Of the pack, only what an
// accepted update needs is stored.
func (a *AgentScope) Push(ctx context.Context, push *git.Push) error {
	var objects []git.Object
	forcing, badOption := forcingOf(push.Options)
	var unreadable error
	if len(push.Pack) > 0 {
		objects, unreadable = git.ReadPack(push.Pack, versions.Open(a.caller.p.db.Live(ctx), a.agent.ID))
	}
	for _, update := range push.Updates {
		var r Release
		err := cmp.Or(badOption, unreadable)
		if err == nil {
			r, err = a.receive(ctx, *update, objects, forcing)
		}
		refusal, refused := errors.AsType[*problem.Problem](err)
		if _, malformed := errors.AsType[git.FormatError](err); refused || malformed || errors.Is(err, git.ErrMissing) {
			if update.Refusal = err.Error(); refused && refusal.Code == CodeBreaksProduction {
				push.Remarks = append(append(push.Remarks, remarksOn(refusal.Errors)...), "To go ahead anyway, push with -o force.")
			}
			continue
		} else if err != nil {
			return err
		}
		a.diagnose(ctx, &r)
		push.Remarks = append(push.Remarks, fmt.Sprintf("Published %s as version %d of %s.", r.Commit.Short(), r.Number, r.Environment))
		push.Remarks = append(push.Remarks, remarksOn(r.Diagnostics)...)
		for _, warning := range r.Warnings {
			push.Remarks = append(push.Remarks, warning.Message)
		}
	}
	return nil
}

// forcingOf reads the options of git push -o.
func forcingOf(options []string) (in Forcing, err error) {
	for _, option := range options {
		if option != "force" {
			return in, problem.Invalid("input.invalid", "There is no push option %.40q. The only one is force.", option)
		}
		in.Force = true
	}
	return in, nil
}

func remarksOn(diagnostics []diag.Diagnostic) (remarks []string) {
	for _, d := range diagnostics {
		remarks = append(remarks, fmt.Sprintf("%s: %s: %s", d.Place(), d.Severity, d.Message))
	}
	return remarks
}

func (a *AgentScope) receive(ctx context.Context, update git.Update, objects []git.Object, in Forcing) (r Release, err error) {
	err = a.gated(ctx, Overriding{}, func(b *bench) (*proposal, error) {
		s, err := b.admitPush(update, objects)
		if err != nil {
			return nil, err
		}
		return s.proposeCommit(gates.ByPush, s.Branch, update.New)
	}, func(b *bench) error {
		s, err := b.admitPush(update, objects)
		if err == nil {
			r, err = s.landPush(update.New, in)
		}
		return err
	})
	return r, err
}

// admitPush gives the environment that an update is for, with the objects staged and checked.
func (b *bench) admitPush(update git.Update, objects []git.Object) (*site, error) {
	e, found := b.family.Where(func(e agents.Environment) bool { return git.BranchPrefix+e.Branch == update.Ref })
	if !found {
		return nil, problem.Conflict("branch.unknown", "Only an environment's branch takes a push. Create the environment first.")
	}
	s, err := b.readySite(e.ID)
	switch {
	case err != nil:
		return nil, err
	case update.New.IsZero():
		return nil, problem.Conflict("branch.rewritten", "History cannot be removed. Delete the environment instead.")
	case update.Old != s.draft.Head || update.New == s.draft.Head:
		return nil, problem.Conflict("branch.moved", "The branch has moved. Pull, then push again.")
	}
	for _, o := range objects {
		b.repo.Stage(o)
	}
	if err := s.requireClean("pull and push again"); err != nil {
		return nil, err
	}
	if err := s.inspect(update.New); err != nil {
		return nil, err
	}
	commit, err := b.repo.Commit(update.New)
	if err == nil {
		err = s.checkOwnSettings(commit.Tree)
	}
	return s, err
}

func (s *site) landPush(head git.Hash, in Forcing) (r Release, err error) {
	commit, err := s.repo.Commit(head)
	if err != nil {
		return r, err
	}
	r, err = s.land(versions.Version{Commit: head, Kind: versions.Publish, Description: describeCommit(commit.Message)}, in)
	if err == nil {
		_, err = s.draftConnections() // there may be too many now
	}
	if err != nil {
		return r, err
	}
	return r, s.record("environment.push", s.Name+" at "+head.String())
}

// checkOwnSettings catches the merge of a fork, which would also bring its removal of the inherited connections.
func (s *site) checkOwnSettings(tree git.Hash) error {
	before, err := readOptional(s.published(), authored.SettingsFile)
	after, failed := readOptional(versions.Snapshot{Repo: s.repo.Repo, Tree: tree}, authored.SettingsFile)
	settings, _ := authored.ParseSettings(textfile.Text(after))
	if other, _ := s.family.Find(settings.Environment); other.ID != "" && other.ID != s.ID && !bytes.Equal(before, after) {
		return problem.Invalid("settings.invalid", "This brings the settings of %s, and perhaps the removal of the connections that it inherits. "+
			"Use archmax env promote, or keep this branch's own .archmax folder in the merge.", other.Name)
	}
	return cmp.Or(err, failed)
}

func describeCommit(message string) string {
	return fmt.Sprintf("%.*s", maxDescription, strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, message))
}

// inspect holds every new commit to the checks, since any can be read or forked from later.
func (s *site) inspect(head git.Hash) error {
	changes := 0
	err := s.repo.Inspect(head, func(commit git.Hash, c git.Change, size int64) error {
		if changes++; changes > maxPushedChanges {
			return problem.TooLarge("A push changes at most 100,000 files in all. Push fewer commits at a time.")
		}
		if !c.New.IsFile() {
			return nil
		}
		err := s.checkPushed(c, size)
		if refusal, ok := errors.AsType[*problem.Problem](err); ok {
			return problem.Invalid(refusal.Code, "Amend commit %s. %s", commit.Short(), refusal.Detail)
		}
		return err
	})
	if err != nil {
		return err
	}
	if current, err := s.repo.Find(head, func(h git.Hash) bool { return h == s.draft.Head }); err != nil || current.IsZero() {
		return cmp.Or[error](err, problem.Conflict("branch.rewritten", "History cannot be rewritten, and this is not a fast-forward. Revert the commit, or restore a version."))
	}
	return nil
}

func (s *site) checkPushed(c git.Change, size int64) error {
	if size > versions.MaxFileBytes {
		return problem.TooLarge("%.200s is larger than the limit of 16 MiB. Keep large files in Storage.", c.Path)
	}
	if err := cmp.Or(names.CheckPath(c.Path), s.checkFile(c.Path, size)); err != nil || slices.Contains([]string{".gitignore", ".gitattributes"}, c.Path) {
		return err
	}
	slug := strings.TrimSuffix(path.Base(c.Path), ".yml")
	if !slices.Contains([]string{authored.SettingsFile, connection.File(slug), authored.MountFile(slug)}, c.Path) {
		return CheckWritable(c.Path)
	}
	content, err := s.repo.Blob(c.New.Hash)
	switch {
	case err != nil:
	case c.Path == connection.File(slug):
		_, err = parseConnection(slug, content)
	case c.Path == authored.MountFile(slug):
		if _, err = parseMount(slug, content); err == nil {
			err = s.checkNoFolder(slug)
		}
	case size > MaxDeclarationBytes:
		err = problem.TooLarge("%s is at most 256 KiB.", c.Path)
	default:
		if _, findings := authored.ParseSettings(textfile.Text(content)); len(findings) > 0 {
			err = problem.Findings("settings.invalid", c.Path, findings)
		}
	}
	return err
}
