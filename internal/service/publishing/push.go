package publishing

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

// Push publishes each branch update of a git push as a new version. It writes the outcome into push: a Refusal for each
// update that it turns down, and Remarks for git to show. It stores only the objects that an accepted update needs.
// An error means that the server failed.
func (s *Service) Push(ctx context.Context, opened *identity.OpenedAgent, push *git.Push) error {
	objects, forcing, err := s.readPush(ctx, opened, push)
	if err != nil {
		for _, update := range push.Updates {
			if !noteRefusal(push, update, err) {
				return err
			}
		}
		return nil
	}
	for _, update := range push.Updates {
		r, err := s.receive(ctx, opened, *update, objects, forcing)
		if noteRefusal(push, update, err) {
			continue
		}
		if err != nil {
			return err
		}
		s.addDiagnostics(ctx, opened, &r)
		push.Remarks = append(push.Remarks, fmt.Sprintf("Published %s as version %d of %s.", r.Commit.Short(), r.Number, r.Environment))
		push.Remarks = append(push.Remarks, remarksOn(r.Diagnostics)...)
		for _, warning := range r.Warnings {
			push.Remarks = append(push.Remarks, warning.Message)
		}
	}
	return nil
}

// readPush reads the options of git push -o, and the objects of the pack.
func (s *Service) readPush(ctx context.Context, opened *identity.OpenedAgent, push *git.Push) (objects []git.Object, forcing breakage.Forcing, err error) {
	for _, option := range push.Options {
		if option != "force" {
			return nil, forcing, problem.Invalid("input.invalid", "There is no push option %.40q. The only one is force.", option)
		}
		forcing.Force = true
	}
	if len(push.Pack) == 0 {
		return nil, forcing, nil
	}
	objects, err = git.ReadPack(push.Pack, versions.Open(s.DB.Live(ctx), opened.Agent.ID))
	return objects, forcing, err
}

// noteRefusal reports whether err is the client's fault. If so, it records err as the reason why the update is refused.
func noteRefusal(push *git.Push, update *git.Update, err error) bool {
	refusal, isProblem := errors.AsType[*problem.Problem](err)
	_, malformed := errors.AsType[git.FormatError](err)
	if !isProblem && !malformed && !errors.Is(err, git.ErrMissing) {
		return false
	}
	update.Refusal = err.Error()
	if isProblem && refusal.Code == breakage.CodeBreaksProduction {
		push.Remarks = append(push.Remarks, remarksOn(refusal.Errors)...)
		push.Remarks = append(push.Remarks, "To go ahead anyway, push with -o force.")
	}
	return true
}

// remarksOn formats diagnostics as lines for git to print.
func remarksOn(diagnostics []diag.Diagnostic) (remarks []string) {
	for _, d := range diagnostics {
		remarks = append(remarks, fmt.Sprintf("%s: %s: %s", d.Place(), d.Severity, d.Message))
	}
	return remarks
}

// receive takes one update through the gate, and makes it a version.
func (s *Service) receive(ctx context.Context, opened *identity.OpenedAgent, update git.Update, objects []git.Object, forcing breakage.Forcing) (Release, error) {
	propose := func(agent *content.AgentTx) (*gate.Proposal, error) {
		env, err := stageUpdate(agent, update, objects)
		if err != nil {
			return nil, err
		}
		return s.Gate.ProposeCommit(env, gate.ByPush, env.Branch, update.New)
	}
	var r Release
	err := s.Gate.WriteAgent(ctx, opened, gate.Overriding{}, propose, func(agent *content.AgentTx, pass gate.Pass) error {
		env, err := stageUpdate(agent, update, objects)
		if err != nil {
			return err
		}
		r, err = s.landPush(env, pass, update.New, forcing)
		return err
	})
	return r, err
}

// stageUpdate stages the pushed objects, checks the update, and returns the environment whose branch it is for.
func stageUpdate(agent *content.AgentTx, update git.Update, objects []git.Object) (*content.EnvironmentTx, error) {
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
	if err := checkNewCommits(env, update.New); err != nil {
		return nil, err
	}
	commit, err := agent.Repo.Commit(update.New)
	if err != nil {
		return nil, err
	}
	return env, checkOwnSettings(env, commit.Tree)
}

// landPush makes the pushed commit the environment's current version.
func (s *Service) landPush(env *content.EnvironmentTx, pass gate.Pass, head git.Hash, forcing breakage.Forcing) (Release, error) {
	commit, err := env.Repo.Commit(head)
	if err != nil {
		return Release{}, err
	}
	r, err := s.Land(env, pass, versions.Version{Commit: head, Kind: versions.Publish, Description: describeCommit(commit.Message)}, forcing)
	if err != nil {
		return Release{}, err
	}
	// Reading the connections fails if the push has brought too many of them.
	if _, err := env.DraftConnections(); err != nil {
		return Release{}, err
	}
	return r, env.Audit("environment.push", env.Name+" at "+head.String())
}

// describeCommit turns a commit message into a version's description: without control characters, and cut to length.
func describeCommit(message string) string {
	return fmt.Sprintf("%.*s", content.MaxDescription, strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, message))
}
