package decisions

import (
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
)

// A Voting says where a pending decision stands, to one reader.
type Voting struct {
	Votes     []Vote         `json:"votes,omitempty" doc:"Oldest first, and one for each member."`
	Needed    int            `json:"needed" doc:"How many more people must agree with the choice that has the most votes."`
	Variables map[string]any `json:"variables,omitempty" doc:"What voters have changed. A vote must give each of these in its own variables, unless it rejects."`
	Values    []ExactValue   `json:"values,omitempty" doc:"The fields or the call's arguments, with the voters' changes."`
	WhyNot    string         `json:"whyNot,omitempty" doc:"Why you may not decide this."`
	Stuck     string         `json:"stuck,omitempty" doc:"Why the present members cannot reach a decision."`
	Refusal   string         `json:"refusal,omitempty" doc:"Why the session could not follow the last answer to this decision."`
}

// An ExactValue is a field or an argument as JSON text, so that no reader rounds a long number.
type ExactValue struct {
	Name  string `json:"name"`
	JSON  string `json:"json"`
	Asked string `json:"asked,omitempty" doc:"If a person changed the value: the one that the session asked about, or null."`
}

func exactValues(values, asked map[string]any) (exact []ExactValue) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		v := ExactValue{Name: name, JSON: string(value.JSON(values[name]))}
		if !value.Equal(values[name], asked[name]) {
			v.Asked = string(value.JSON(asked[name]))
		}
		exact = append(exact, v)
	}
	return exact
}

// VotingOn says where a root session's pending decision stands. reader is an e-mail address.
func VotingOn(env *content.EnvironmentTx, sessionID string, decision *session.Decision, reader string) (Voting, error) {
	return Ref{SessionID: sessionID, Seq: decision.Seq}.voting(decision, rosterOf(env.Tx, env.Agent), reader)
}

func (r Ref) voting(decision *session.Decision, members *roster, reader string) (Voting, error) {
	b, err := r.ballotOn(members.tx, decision, members)
	if err != nil {
		return Voting{}, err
	}
	asked := decision.Editable()
	v := Voting{Votes: b.Votes, Needed: max(decision.Quorum, 1) - b.mostVotes(), Variables: b.Variables, Values: exactValues(b.values(asked), asked)}
	member, err := members.find(reader)
	if err != nil {
		return Voting{}, err
	}
	if v.WhyNot = whyNot(member, decision); v.WhyNot != "" || decision.Quorum > 1 {
		if v.Stuck, err = whyStuck(decision, b, members); err != nil {
			return Voting{}, err
		}
	}
	last, err := r.lastReceipt(members.tx)
	v.Refusal = last.Refusal
	return v, err
}

// whyStuck says why the present members cannot reach the quorum. It is empty if they can.
func whyStuck(decision *session.Decision, b ballot, members *roster) (string, error) {
	quorum, voted := max(decision.Quorum, 1), len(b.counted())
	able, err := members.whoMayDecide(decision, quorum+voted)
	const wayOut = " An administrator can give more members the right to decide it."
	switch {
	case len(able) == 0:
		return "No member may decide this." + wayOut, err
	case len(able) < quorum:
		return fmt.Sprintf("This needs %d different people, but only %s may decide it.", quorum, lists.Enumerate(able)) + wayOut, err
	case b.mostVotes()+len(able)-voted < quorum:
		return fmt.Sprintf("The votes are split, and no choice can get %d of them unless someone changes their vote.", quorum), err
	}
	return "", err
}
