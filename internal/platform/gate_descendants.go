package platform

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/connection"
)

// stepsTo counts the environments between a descendant and this one. It is -1 if this is not its ancestor.
func (s *site) stepsTo(descendant *site) int {
	return slices.IndexFunc(s.family.Ancestors(descendant.Environment), func(e agents.Environment) bool { return e.ID == s.ID })
}

func (s *site) isAncestorOf(other *site) bool { return s.stepsTo(other) >= 0 }

// adoptFrom gives a descendant's content as it would be here once promoted all the way up: with this
// environment's names, and with the connections that it inherits from here and from those in between.
func (s *site) adoptFrom(descendant *site, content versions.Snapshot) (versions.Snapshot, error) {
	model, err := modelIn(content)
	if err != nil {
		return content, err
	}
	connections, err := descendant.connectionsFor(content)
	if err != nil {
		return content, err
	}
	edits := map[string]git.Hash{authored.SettingsFile: content.Repo.Stage(git.Object{Kind: git.BlobKind, Data: s.settings(model)})}
	for _, e := range s.family.Ancestors(descendant.Environment)[:s.stepsTo(descendant)+1] {
		for slug, c := range connections {
			if c.InheritedFrom == e.Name {
				edits[connection.File(slug)] = c.Hash
			}
		}
	}
	content.Tree, err = content.Repo.Edit(content.Tree, edits)
	return content, err
}

// descendantAuthors lists whose work a descendant's commit is, or with none its draft.
func (s *site) descendantAuthors(descendant *site, commit git.Hash) (authors []string, err error) {
	if commit.IsZero() {
		if authors, err = gates.Editors(s.tx, descendant.ID); err != nil {
			return nil, err
		}
		commit = descendant.draft.Head
	}
	heads := []git.Hash{commit}
	for _, e := range s.family.Ancestors(descendant.Environment)[:s.stepsTo(descendant)] {
		between, err := s.site(e) // whose connections are part of the content
		if err != nil {
			return nil, err
		}
		if !between.draft.Head.IsZero() {
			heads = append(heads, between.draft.Head)
		}
	}
	var more []string
	if len(authors) > 0 {
		more, err = s.authorsOfNewWork(heads...)
	} else {
		more, err = descendant.authorsFor(s, heads...)
	}
	return sortedOnce(append(authors, more...)), err
}

// findExecutable finds one of the environment's versions, or else the commit of a candidate whose cases run here.
func (s *site) findExecutable(typed string) (git.Hash, error) {
	var whole git.Hash
	if whole.UnmarshalText([]byte(typed)) == nil {
		if is, err := gates.HasCommit(s.tx, s.ID, whole); err != nil || is {
			return whole, err
		}
	}
	version, err := s.history.Find(typed)
	return version.Commit, err
}

// proposeDescendant belongs in a write.
func (s *site) proposeDescendant(source *site, in NewCandidate) (p *proposal, err error) {
	commit, content := source.draft.Head, source.published()
	if in.Draft {
		commit = git.Hash{}
		content.Tree, err = source.draft.Stage()
	} else if in.Commit != "" {
		if commit, err = source.findExecutable(in.Commit); err != nil {
			return nil, problem.InBody(err)
		}
		content, err = s.repo.At(commit)
	}
	if err == nil {
		content, err = s.adoptFrom(source, content)
	}
	if err != nil {
		return nil, err
	}
	authors, err := s.descendantAuthors(source, commit)
	if err != nil {
		return nil, err
	}
	if p, err = s.propose(gates.ByDescendant, source.Name, content, authors...); in.Commit != "" {
		p.candidate.SourceCommit = commit.String()
	}
	return p, err
}

// A hold is an enforced gate that has not approved some content's widening.
type hold struct {
	// at is the content's own environment, or an ancestor.
	at        *site
	candidate gates.Candidate
	// ask is what to propose there.
	ask NewCandidate
	// reason is a clause for the model and the member, which ends with the command that asks for the approval.
	reason string
}

// holdsOn finds the gates that have not approved a commit's content, or with none the draft's.
// trial is set if the content is that of a candidate at the environment's own gate.
func (s *site) holdsOn(content versions.Snapshot, commit git.Hash, trial *proposal) (holds []hold, err error) {
	if commit.IsZero() || trial != nil {
		if holds, err = s.ownHold(trial); err != nil {
			return nil, err
		}
	}
	for _, e := range s.family.Ancestors(s.Environment) {
		gate, err := gates.Of(s.tx, e.ID)
		if err != nil {
			return nil, err
		}
		if !gate.Enforced() {
			continue
		}
		ancestor, err := s.site(e)
		if err != nil {
			return nil, err
		}
		more, err := ancestor.holdOnDescendant(s, content, commit)
		if holds = append(holds, more...); err != nil {
			return nil, err
		}
	}
	return holds, nil
}

// ownHold asks of the draft, unless there is a proposal.
func (s *site) ownHold(p *proposal) ([]hold, error) {
	gate, err := gates.Of(s.tx, s.ID)
	if err != nil || !gate.Enforced() {
		return nil, err
	}
	command := "archmax gate propose " + s.address()
	if p != nil {
		command = "archmax gate review " + s.address() + " " + p.candidate.ID()
	} else if p, err = s.proposeDraft(); err != nil {
		return nil, err
	}
	if diff, err := p.permissions(); err != nil || !diff.Widens {
		return nil, err
	}
	if approved, err := s.approves(p.candidate); err != nil || approved {
		return nil, err
	}
	return []hold{{at: s, candidate: p.candidate,
		reason: "this draft widens what the agent may do, and reaches nothing outside until a second member has approved it. To ask for that: " + command}}, nil
}

func (s *site) holdOnDescendant(descendant *site, content versions.Snapshot, commit git.Hash) ([]hold, error) {
	content, err := s.adoptFrom(descendant, content)
	if err != nil {
		return nil, err
	}
	p, err := s.propose(gates.ByDescendant, descendant.Name, content)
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
	if p.candidate.Authors.V, err = s.descendantAuthors(descendant, commit); err != nil {
		return nil, err
	}
	if approved, err := s.approves(p.candidate); err != nil || approved {
		return nil, err
	}
	ask, command := NewCandidate{From: descendant.Name}, "archmax gate propose "+s.address()+" --from "+shellWord(descendant.Name)
	if commit.IsZero() {
		ask.Draft, command = true, command+" --draft"
	} else if commit != descendant.draft.Head {
		ask.Commit, command = commit.String(), command+" --commit "+commit.String()
	}
	reason := fmt.Sprintf("this content of %s may do more than that of %s, whose gate is enforced, so it cannot use the credentials and servers of %[2]s "+
		"until a second member has approved it there. ", descendant.Name, s.Name)
	if behind {
		reason += s.howToCatchUp(descendant) + ". Or else ask for the approval: "
	} else {
		reason += "To ask for that: "
	}
	return []hold{{s, p.candidate, ask, reason + command}}, nil
}

// address is the environment as a command takes it.
func (s *site) address() string { return shellWord(s.agent.Slug + "/" + s.Name) }

func shellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-_./") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// A Withholding is why an environment's sessions go without some tools.
type Withholding struct {
	Content   string       `json:"content" enum:"version,draft" doc:"Production sessions execute the current version, and testing sessions and evaluations the draft."`
	Gate      string       `json:"gate" doc:"The environment whose gate must approve: this one or an ancestor."`
	Candidate string       `json:"candidate,omitempty" doc:"Set once it has been proposed there."`
	Propose   NewCandidate `json:"propose" doc:"What to propose there."`
	Reason    string       `json:"reason"`
}

// Withheld lists the gates that keep tools from the current version or from the draft.
func (e *EnvironmentScope) Withheld(ctx context.Context) (db.Page[Withholding], error) {
	return reading(ctx, e, func(s *site) (page db.Page[Withholding], err error) {
		if page.Items, err = s.withheldFrom("version", s.draft.Head); err != nil {
			return page, err
		}
		if pending, err := s.draft.Pending(); err != nil || len(pending) == 0 {
			return page, err // the draft is the version
		}
		more, err := s.withheldFrom("draft", git.Hash{})
		page.Items = append(page.Items, more...)
		return page, err
	})
}

func (s *site) withheldFrom(label string, commit git.Hash) ([]Withholding, error) {
	content, err := s.executed(commit)
	if err != nil {
		return nil, err
	}
	holds, err := s.holdsOn(content, commit, nil)
	if err != nil {
		return nil, err
	}
	in, err := s.settingFor(content)
	if err != nil {
		return nil, err
	}
	all := []Withholding{}
	for _, h := range holds {
		r, err := s.restraintOf([]hold{h}, content, in)
		if err != nil {
			return nil, err
		}
		if r.isEmpty() {
			continue // it uses none of that gate's credentials
		}
		stored, err := h.candidate.Known(s.tx)
		if err != nil {
			return nil, err
		}
		w := Withholding{Content: label, Gate: h.at.Name, Propose: h.ask, Reason: strings.ToUpper(h.reason[:1]) + h.reason[1:]}
		if !stored.Commit.IsZero() {
			w.Candidate = stored.ID()
		}
		all = append(all, w)
	}
	return all, nil
}
