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

// A Hold records that an enforced gate has not approved files that widen permissions. [RestraintOf] works out which
// tools the sessions that run those files lose by it.
type Hold struct {
	// gated is the environment that has the gate: the one that runs the files, or an ancestor of it.
	gated     *content.EnvironmentTx
	candidate Candidate
	// request is what to propose at that gate, to ask for the approval.
	request NewCandidate
	// reason is a clause for both the model and the member. It ends with the command that asks for the approval.
	reason string
}

// holdsOn returns a Hold for each gate that has not approved the files of a commit or of the draft.
// trial is set if the files are those of a candidate at the environment's own gate.
func (s *Service) holdsOn(env *content.EnvironmentTx, files versions.Snapshot, commit git.Hash, trial *Proposal) (holds []Hold, err error) {
	// The environment's own gate has already admitted each of its versions.
	if commit.IsZero() || trial != nil {
		if holds, err = s.ownHold(env, trial); err != nil {
			return nil, err
		}
	}
	for _, e := range env.Family.Ancestors(env.Environment) {
		gate, err := gateOf(env.Tx, e.ID)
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
		more, err := s.ancestorHold(ancestor, env, files, commit)
		if err != nil {
			return nil, err
		}
		holds = append(holds, more...)
	}
	return holds, nil
}

// ownHold returns the hold, if any, of the environment's own gate on a proposal. If p is nil, it looks at the draft.
func (s *Service) ownHold(env *content.EnvironmentTx, p *Proposal) ([]Hold, error) {
	gate, err := gateOf(env.Tx, env.ID)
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
	if approved, err := isSignedOff(env, p.Candidate); err != nil || approved {
		return nil, err
	}
	return []Hold{{gated: env, candidate: p.Candidate,
		reason: "this draft widens what the agent may do, and reaches nothing outside until a second member has approved it. To ask for that: " + command}}, nil
}

// ancestorHold returns the hold, if any, of an ancestor's enforced gate on a descendant's files.
func (s *Service) ancestorHold(ancestor, descendant *content.EnvironmentTx, files versions.Snapshot, commit git.Hash) ([]Hold, error) {
	files, err := asPromotedTo(ancestor, descendant, files)
	if err != nil {
		return nil, err
	}
	p, err := s.propose(ancestor, ByDescendant, descendant.Name, files)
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
	if p.Candidate.Authors.V, err = authorsOfDescendant(ancestor, descendant, commit); err != nil {
		return nil, err
	}
	if approved, err := isSignedOff(ancestor, p.Candidate); err != nil || approved {
		return nil, err
	}
	request, command := NewCandidate{From: descendant.Name}, "archmax gate propose "+commandAddress(ancestor)+" --from "+shellWord(descendant.Name)
	if commit.IsZero() {
		request.Draft, command = true, command+" --draft"
	} else if commit != descendant.Draft.Head {
		request.Commit, command = commit.String(), command+" --commit "+commit.String()
	}
	reason := fmt.Sprintf("this content of %s may do more than that of %s, whose gate is enforced, so it cannot use the credentials and servers of %[2]s "+
		"until a second member has approved it there. ", descendant.Name, ancestor.Name)
	if behind {
		reason += howToCatchUp(ancestor, descendant) + ". Or else ask for the approval: "
	} else {
		reason += "To ask for that: "
	}
	return []Hold{{gated: ancestor, candidate: p.Candidate, request: request, reason: reason + command}}, nil
}

// HoldsOfEveryGate returns a Hold for each enforced gate of the environment and its ancestors, whatever those gates have
// approved. reason is a format that takes the gated environment's name.
func HoldsOfEveryGate(env *content.EnvironmentTx, reason string) (holds []Hold, err error) {
	for _, e := range append([]agents.Environment{env.Environment}, env.Family.Ancestors(env.Environment)...) {
		gate, err := gateOf(env.Tx, e.ID)
		if err != nil {
			return nil, err
		}
		if gate.Enforced() {
			gated, err := env.Load(e)
			if err != nil {
				return nil, err
			}
			holds = append(holds, Hold{gated: gated, reason: fmt.Sprintf(reason, e.Name)})
		}
	}
	return holds, nil
}

// HoldsOnDecisions returns the holds on a session that has run an unapproved draft. Decisions that were made in such a
// session do not count at a gate, so if it has any, every enforced gate holds it.
func HoldsOnDecisions(env *content.EnvironmentTx, row sessions.Row) ([]Hold, error) {
	if receipts, err := decisions.ReceiptsOf(env.Tx, row.ID); err != nil || len(receipts) == 0 {
		return nil, err
	}
	return HoldsOfEveryGate(env, "this session has run a draft that was not approved, so its decisions do not count at the gate of %s. Start a new session")
}

// commandAddress returns the environment's name as the command line takes it: agent/environment.
func commandAddress(env *content.EnvironmentTx) string {
	return shellWord(env.Agent.Slug + "/" + env.Name)
}

// shellWord quotes text for a shell, if it needs quoting.
func shellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-_./") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
