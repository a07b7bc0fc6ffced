package gate

import (
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Hold is an enforced gate that has not approved some content's widening.
type Hold struct {
	// at is the content's own environment, or an ancestor.
	at        *content.EnvironmentTx
	candidate Candidate
	// ask is what to propose there.
	ask NewCandidate
	// reason is a clause for the model and the member, which ends with the command that asks for the approval.
	reason string
}

// holdsOn finds the gates that have not approved a commit's content, or with none the draft's.
// trial is set if the content is that of a candidate at the environment's own gate.
func (s *Service) holdsOn(env *content.EnvironmentTx, files versions.Snapshot, commit git.Hash, trial *Proposal) (holds []Hold, err error) {
	if commit.IsZero() || trial != nil {
		if holds, err = s.ownHold(env, trial); err != nil {
			return nil, err
		}
	}
	for _, e := range env.Family.Ancestors(env.Environment) {
		gate, err := Of(env.Tx, e.ID)
		if err != nil {
			return nil, err
		}
		if !gate.Enforced() {
			continue
		}
		ancestor, err := env.Load(e)
		if err != nil {
			return nil, err
		}
		more, err := s.holdOnDescendant(ancestor, env, files, commit)
		if holds = append(holds, more...); err != nil {
			return nil, err
		}
	}
	return holds, nil
}

// ownHold asks of the draft, unless there is a proposal.
func (s *Service) ownHold(env *content.EnvironmentTx, p *Proposal) ([]Hold, error) {
	gate, err := Of(env.Tx, env.ID)
	if err != nil || !gate.Enforced() {
		return nil, err
	}
	command := "archmax gate propose " + commandAddress(env)
	if p != nil {
		command = "archmax gate review " + commandAddress(env) + " " + p.Candidate.ID()
	} else if p, err = s.ProposeDraft(env); err != nil {
		return nil, err
	}
	if diff, err := p.permissions(); err != nil || !diff.Widens {
		return nil, err
	}
	if approved, err := approves(env, p.Candidate); err != nil || approved {
		return nil, err
	}
	return []Hold{{at: env, candidate: p.Candidate,
		reason: "this draft widens what the agent may do, and reaches nothing outside until a second member has approved it. To ask for that: " + command}}, nil
}

func (s *Service) holdOnDescendant(env *content.EnvironmentTx, descendant *content.EnvironmentTx, files versions.Snapshot, commit git.Hash) ([]Hold, error) {
	files, err := adoptFrom(env, descendant, files)
	if err != nil {
		return nil, err
	}
	p, err := s.propose(env, ByDescendant, descendant.Name, files)
	if err != nil {
		return nil, err
	}
	diff, err := p.permissions()
	if err != nil || !diff.Widens {
		return nil, err
	}
	behind, harmless, err := p.judgeLag(descendant, commit, diff)
	if err != nil || harmless {
		return nil, err
	}
	if p.Candidate.Authors.V, err = descendantAuthors(env, descendant, commit); err != nil {
		return nil, err
	}
	if approved, err := approves(env, p.Candidate); err != nil || approved {
		return nil, err
	}
	ask, command := NewCandidate{From: descendant.Name}, "archmax gate propose "+commandAddress(env)+" --from "+shellWord(descendant.Name)
	if commit.IsZero() {
		ask.Draft, command = true, command+" --draft"
	} else if commit != descendant.Draft.Head {
		ask.Commit, command = commit.String(), command+" --commit "+commit.String()
	}
	reason := fmt.Sprintf("this content of %s may do more than that of %s, whose gate is enforced, so it cannot use the credentials and servers of %[2]s "+
		"until a second member has approved it there. ", descendant.Name, env.Name)
	if behind {
		reason += howToCatchUp(env, descendant) + ". Or else ask for the approval: "
	} else {
		reason += "To ask for that: "
	}
	return []Hold{{env, p.Candidate, ask, reason + command}}, nil
}

// commandAddress is the environment as a command takes it.
func commandAddress(env *content.EnvironmentTx) string {
	return shellWord(env.Agent.Slug + "/" + env.Name)
}

func shellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-_./") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// HoldsOfEveryGate gives a hold for the environment's own gate and each ancestor's that is enforced,
// whatever they have approved. The reason is a format that takes the gated environment's name.
func HoldsOfEveryGate(env *content.EnvironmentTx, reason string) (holds []Hold, err error) {
	for _, e := range append([]agents.Environment{env.Environment}, env.Family.Ancestors(env.Environment)...) {
		gate, err := Of(env.Tx, e.ID)
		if err != nil {
			return nil, err
		}
		if gate.Enforced() {
			at, err := env.Load(e)
			if err != nil {
				return nil, err
			}
			holds = append(holds, Hold{at: at, reason: fmt.Sprintf(reason, e.Name)})
		}
	}
	return holds, nil
}

func HoldsOnDecisions(env *content.EnvironmentTx, row sessions.Row) ([]Hold, error) {
	if receipts, err := decisions.ReceiptsOf(env.Tx, row.ID); err != nil || len(receipts) == 0 {
		return nil, err
	}
	return HoldsOfEveryGate(env, "this session has run a draft that was not approved, so its decisions do not count at the gate of %s. Start a new session")
}
