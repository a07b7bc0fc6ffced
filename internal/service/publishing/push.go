package publishing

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
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
	"github.com/archmax/archmax/internal/spec/connection"
)

// maxPushedChanges bounds the files that all of a push's commits change, since small trees can name vast ones.
const maxPushedChanges = 100_000

// Branches also gives the default environment's.
func (s *Service) Branches(ctx context.Context, opened *identity.OpenedAgent) (branches []git.Branch, main string, err error) {
	err = s.Content.ReadAgent(ctx, opened, func(agent *content.AgentTx) (err error) {
		e, _ := agent.Family.Where(func(e agents.Environment) bool { return e.Default })
		branches, err = agent.Repo.Branches()
		main = e.Branch
		return err
	})
	return branches, main, err
}

// Fetch answers git. It holds no transaction, so a slow client holds up nobody.
func (s *Service) Fetch(ctx context.Context, opened *identity.OpenedAgent, w io.Writer, request io.Reader) error {
	branches, main, err := s.Branches(ctx, opened)
	if err != nil {
		return err
	}
	return versions.Open(s.DB.Live(ctx), opened.Agent.ID).ServeFetch(w, request, branches, main)
}

// Push publishes each update, or notes in it why not. Of the pack, only what an
// accepted update needs is stored.
func (s *Service) Push(ctx context.Context, opened *identity.OpenedAgent, push *git.Push) error {
	var objects []git.Object
	forcing, badOption := forcingOf(push.Options)
	var unreadable error
	if len(push.Pack) > 0 {
		objects, unreadable = git.ReadPack(push.Pack, versions.Open(s.DB.Live(ctx), opened.Agent.ID))
	}
	for _, update := range push.Updates {
		var r Release
		err := cmp.Or(badOption, unreadable)
		if err == nil {
			r, err = s.receive(ctx, opened, *update, objects, forcing)
		}
		refusal, refused := errors.AsType[*problem.Problem](err)
		if _, malformed := errors.AsType[git.FormatError](err); refused || malformed || errors.Is(err, git.ErrMissing) {
			if update.Refusal = err.Error(); refused && refusal.Code == breakage.CodeBreaksProduction {
				push.Remarks = append(append(push.Remarks, remarksOn(refusal.Errors)...), "To go ahead anyway, push with -o force.")
			}
			continue
		} else if err != nil {
			return err
		}
		s.diagnose(ctx, opened, &r)
		push.Remarks = append(push.Remarks, fmt.Sprintf("Published %s as version %d of %s.", r.Commit.Short(), r.Number, r.Environment))
		push.Remarks = append(push.Remarks, remarksOn(r.Diagnostics)...)
		for _, warning := range r.Warnings {
			push.Remarks = append(push.Remarks, warning.Message)
		}
	}
	return nil
}

// forcingOf reads the options of git push -o.
func forcingOf(options []string) (in breakage.Forcing, err error) {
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

func (s *Service) receive(ctx context.Context, opened *identity.OpenedAgent, update git.Update, objects []git.Object, in breakage.Forcing) (r Release, err error) {
	err = s.Gate.WriteAgent(ctx, opened, gate.Overriding{}, func(agent *content.AgentTx) (*gate.Proposal, error) {
		env, err := admitPush(agent, update, objects)
		if err != nil {
			return nil, err
		}
		return s.Gate.ProposeCommit(env, gate.ByPush, env.Branch, update.New)
	}, func(agent *content.AgentTx, pass gate.Pass) error {
		env, err := admitPush(agent, update, objects)
		if err == nil {
			r, err = s.landPush(env, pass, update.New, in)
		}
		return err
	})
	return r, err
}

// admitPush gives the environment that an update is for, with the objects staged and checked.
func admitPush(agent *content.AgentTx, update git.Update, objects []git.Object) (*content.EnvironmentTx, error) {
	e, found := agent.Family.Where(func(e agents.Environment) bool { return git.BranchPrefix+e.Branch == update.Ref })
	if !found {
		return nil, problem.Conflict("branch.unknown", "Only an environment's branch takes a push. Create the environment first.")
	}
	env, err := agent.LoadReady(e.ID)
	switch {
	case err != nil:
		return nil, err
	case update.New.IsZero():
		return nil, problem.Conflict("branch.rewritten", "History cannot be removed. Delete the environment instead.")
	case update.Old != env.Draft.Head || update.New == env.Draft.Head:
		return nil, problem.Conflict("branch.moved", "The branch has moved. Pull, then push again.")
	}
	for _, o := range objects {
		agent.Repo.Stage(o)
	}
	if err := env.RequireClean("pull and push again"); err != nil {
		return nil, err
	}
	if err := inspect(env, update.New); err != nil {
		return nil, err
	}
	commit, err := agent.Repo.Commit(update.New)
	if err == nil {
		err = checkOwnSettings(env, commit.Tree)
	}
	return env, err
}

func (s *Service) landPush(env *content.EnvironmentTx, pass gate.Pass, head git.Hash, in breakage.Forcing) (r Release, err error) {
	commit, err := env.Repo.Commit(head)
	if err != nil {
		return r, err
	}
	r, err = s.Land(env, pass, versions.Version{Commit: head, Kind: versions.Publish, Description: describeCommit(commit.Message)}, in)
	if err == nil {
		_, err = env.DraftConnections() // there may be too many now
	}
	if err != nil {
		return r, err
	}
	return r, env.Audit("environment.push", env.Name+" at "+head.String())
}

// checkOwnSettings catches the merge of a fork, which would also bring its removal of the inherited connections.
func checkOwnSettings(env *content.EnvironmentTx, tree git.Hash) error {
	before, err := content.ReadOptional(env.Published(), authored.SettingsFile)
	after, failed := content.ReadOptional(versions.Snapshot{Repo: env.Repo.Repo, Tree: tree}, authored.SettingsFile)
	settings, _ := authored.ParseSettings(textfile.Text(after))
	if other, _ := env.Family.Find(settings.Environment); other.ID != "" && other.ID != env.ID && !bytes.Equal(before, after) {
		return problem.Invalid("settings.invalid", "This brings the settings of %s, and perhaps the removal of the connections that it inherits. "+
			"Use archmax env promote, or keep this branch's own .archmax folder in the merge.", other.Name)
	}
	return cmp.Or(err, failed)
}

func describeCommit(message string) string {
	return fmt.Sprintf("%.*s", content.MaxDescription, strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, message))
}

// inspect holds every new commit to the checks, since any can be read or forked from later.
func inspect(env *content.EnvironmentTx, head git.Hash) error {
	changes := 0
	err := env.Repo.Inspect(head, func(commit git.Hash, c git.Change, size int64) error {
		if changes++; changes > maxPushedChanges {
			return problem.TooLarge("A push changes at most 100,000 files in all. Push fewer commits at a time.")
		}
		if !c.New.IsFile() {
			return nil
		}
		err := checkPushed(env, c, size)
		if refusal, ok := errors.AsType[*problem.Problem](err); ok {
			return problem.Invalid(refusal.Code, "Amend commit %s. %s", commit.Short(), refusal.Detail)
		}
		return err
	})
	if err != nil {
		return err
	}
	if current, err := env.Repo.Find(head, func(h git.Hash) bool { return h == env.Draft.Head }); err != nil || current.IsZero() {
		return cmp.Or[error](err, problem.Conflict("branch.rewritten", "History cannot be rewritten, and this is not a fast-forward. Revert the commit, or restore a version."))
	}
	return nil
}

func checkPushed(env *content.EnvironmentTx, c git.Change, size int64) error {
	if size > versions.MaxFileBytes {
		return problem.TooLarge("%.200s is larger than the limit of 16 MiB. Keep large files in Storage.", c.Path)
	}
	if err := cmp.Or(names.CheckPath(c.Path), env.CheckFile(c.Path, size)); err != nil || slices.Contains([]string{".gitignore", ".gitattributes"}, c.Path) {
		return err
	}
	slug := strings.TrimSuffix(path.Base(c.Path), ".yml")
	if !slices.Contains([]string{authored.SettingsFile, connection.File(slug), authored.MountFile(slug)}, c.Path) {
		return content.CheckWritable(c.Path)
	}
	data, err := env.Repo.Blob(c.New.Hash)
	switch {
	case err != nil:
	case c.Path == connection.File(slug):
		_, err = content.ParseConnection(slug, data)
	case c.Path == authored.MountFile(slug):
		if _, err = content.ParseMount(slug, data); err == nil {
			err = env.CheckNoFolder(slug)
		}
	case size > content.MaxDeclarationBytes:
		err = problem.TooLarge("%s is at most 256 KiB.", c.Path)
	default:
		if _, findings := authored.ParseSettings(textfile.Text(data)); len(findings) > 0 {
			err = problem.Findings("settings.invalid", c.Path, findings)
		}
	}
	return err
}
