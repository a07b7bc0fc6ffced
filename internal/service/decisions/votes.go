package decisions

import (
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A Vote is one member's choice in a decision that needs several people.
type Vote struct {
	Member   string  `json:"member" doc:"An e-mail address."`
	APIKeyID string  `json:"apiKeyId,omitempty"`
	At       db.Time `json:"at"`
	To       string  `json:"to"`
	Edge     string  `json:"edge,omitempty" doc:"The transition's type."`
	Comment  string  `json:"comment,omitempty"`
	Void     string  `json:"void,omitempty" doc:"Why the vote no longer counts."`
}

// A ballot holds the votes on one decision. Each member has one vote, which a later one of theirs replaces.
type ballot struct {
	// Votes are oldest first.
	Votes []Vote `json:"votes"`
	// Variables has each field or argument that a voter has ever changed, with the value that the votes are for.
	Variables map[string]any `json:"variables,omitempty"`
}

// ballotOn reads the votes on a decision. The votes of members who may no longer decide it are void.
func (r Ref) ballotOn(tx *db.Tx, decision *session.Decision, members *roster) (b ballot, err error) {
	if decision.Quorum < 2 {
		return b, nil
	}
	data, found, err := db.Maybe[[]byte](tx, "SELECT data FROM ballots WHERE session_id = $1 AND seq = $2", r.SessionID, r.Seq)
	if !found {
		return b, err
	}
	if err := value.Unmarshal(data, &b); err != nil {
		return b, err
	}
	for i, vote := range b.Votes {
		member, err := members.find(vote.Member)
		if err != nil {
			return b, err
		}
		if vote.Void == "" && !MayDecide(member, decision) {
			b.Votes[i].Void = vote.Member + " is no longer an approver."
		}
	}
	return b, nil
}

// saveBallot stores the votes. The caller must have locked the session.
func (r Ref) saveBallot(tx *db.Tx, b ballot) error {
	return tx.Exec("INSERT INTO ballots (session_id, seq, data) VALUES ($1, $2, $3) ON CONFLICT (session_id, seq) DO UPDATE SET data = $3",
		r.SessionID, r.Seq, value.JSON(b))
}

// cast adds a vote for the values that were asked about, with variables in their place.
func (b *ballot) cast(vote Vote, asked, variables map[string]any) error {
	if vote.Edge != session.Reject {
		changed, err := b.propose(asked, variables)
		if err != nil {
			return err
		}
		for i := range b.Votes {
			if len(changed) > 0 && b.Votes[i].Void == "" {
				b.Votes[i].Void = vote.Member + " changed " + lists.Enumerate(changed) + " afterwards."
			}
		}
	}
	if slices.Contains(b.votersFor(vote.To), vote.Member) {
		return problem.Conflict("decision.already_voted", "You have voted for %s already. The other votes must come from other people.", vote.To)
	}
	b.Votes = append(lists.Filter(b.Votes, func(v Vote) bool { return v.Member != vote.Member }), vote)
	return nil
}

// propose makes variables the values that the votes are for, and returns the names whose values that changes.
//
// A vote must state every value that a voter has ever changed. Otherwise we could not tell which value its voter saw.
func (b *ballot) propose(asked, variables map[string]any) (changed []string, err error) {
	for name := range b.Variables {
		if _, stated := variables[name]; !stated {
			return nil, problem.Conflict("decision.changed", "Another voter has changed %s. To agree, decide again with the variables %.2000s.",
				lists.Enumerate(slices.Sorted(maps.Keys(b.Variables))), value.JSON(b.Variables))
		}
	}
	if b.Variables == nil {
		b.Variables = map[string]any{}
	}
	current := b.values(asked)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if was, set := current[name]; !set || !value.Equal(was, variables[name]) {
			changed, b.Variables[name] = append(changed, name), variables[name]
		}
	}
	return changed, nil
}

// values returns all the fields or arguments that the votes are for.
func (b *ballot) values(asked map[string]any) map[string]any {
	values := map[string]any{}
	maps.Copy(values, asked)
	maps.Copy(values, b.Variables)
	return values
}

// counted returns the votes that are not void.
func (b *ballot) counted() []Vote {
	return lists.Filter(b.Votes, func(v Vote) bool { return v.Void == "" })
}

// votersFor lists the members whose votes count for a choice.
func (b *ballot) votersFor(to string) (members []string) {
	for _, vote := range b.counted() {
		if vote.To == to {
			members = append(members, vote.Member)
		}
	}
	return members
}

// commentsFor joins the comments of the votes that count for a choice, since the agent reads them all.
func (b *ballot) commentsFor(to string) string {
	var comments []string
	for _, vote := range b.counted() {
		if vote.To == to && strings.TrimSpace(vote.Comment) != "" {
			comments = append(comments, vote.Comment)
		}
	}
	return strings.Join(comments, "\n\n")
}

// mostVotes is the number of votes for the choice that leads.
func (b *ballot) mostVotes() (most int) {
	for _, vote := range b.counted() {
		most = max(most, len(b.votersFor(vote.To)))
	}
	return most
}
