package remote

import (
	"encoding/json"
	"fmt"

	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/decisions"
)

// showVoting prints the votes on a pending decision, the values that voters have changed, and what is in its way.
func (r *runner) showVoting(decision *session.Decision, voting decisions.Voting) {
	line := func(label, text string) { view.Detail(r.Err, label, term.OneLine(text)) }
	for _, v := range voting.Values {
		if v.Asked != "" {
			line("changed", v.Name+" to "+view.Exact(json.RawMessage(v.JSON))+", from "+view.Exact(json.RawMessage(v.Asked)))
		}
	}
	for _, vote := range voting.Votes {
		if vote.Void == "" {
			line("vote", vote.Member+" chose "+vote.To)
		} else {
			line("void vote", vote.Member+" chose "+vote.To+", but "+vote.Void)
		}
	}
	if len(voting.Votes) > 0 {
		line("votes", votesSoFar(decision, voting))
	}
	if voting.Refusal != "" {
		r.Warn("The last answer could not be followed. " + voting.Refusal)
	}
	if voting.Stuck != "" {
		r.Warn(voting.Stuck)
	}
}

// votesSoFar words the lead of a decision that needs several people, such as "1 of 2".
func votesSoFar(decision *session.Decision, voting decisions.Voting) string {
	quorum := max(decision.Quorum, 1)
	return fmt.Sprintf("%d of %d", quorum-voting.Needed, quorum)
}
