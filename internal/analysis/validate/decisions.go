package validate

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// checkDecisions finds the decisions that cannot end as their author means them to.
func (c *checker) checkDecisions() {
	backed := c.backedVariables()
	for _, s := range c.scopes {
		for i, entry := range s.AllowTools {
			if entry.Ask != nil {
				checkQuorum(s.grants("tools").item(i), entry.Ask.Quorum, entry.Ask.Approvers)
			}
		}
		state := s.state
		if state == nil || state.Type != workflow.Human {
			continue
		}
		checkQuorum(c.doc.Field(state, "quorum"), state.Quorum, state.Approvers)
		c.checkTimeout(s)
		if question, err := value.ParseTemplate(state.Instructions); err == nil && !c.doc.Gaps.Requires {
			for _, path := range question.References() {
				if backed.add(path[0]) {
					c.doc.Field(state, "instructions").Warnf("guard.unbacked", "%s asks about the variable %s, which may be unset. Add it to the requires of a trigger or of an earlier state.", s, quote(path[0]))
				}
			}
		}
	}
}

// checkTimeout finds a timeout that leads into the approved work, where it cannot act.
func (c *checker) checkTimeout(s *scope) {
	state := s.state
	_, closed := c.policy.TimeoutRoute(state.Slug)
	at := slices.IndexFunc(closed, c.policy.MayActOnApproval)
	switch {
	case slices.ContainsFunc(state.Transitions, func(edge workflow.Transition) bool { return edge.Type == "approve" && edge.To == state.Timeout.To }):
		c.doc.Field(state, "timeout", "to").Warnf("decision.timeout", "%s times out to %s, where its approval leads. A timeout is no approval, so the tools that act are refused there.", s, quote(state.Timeout.To))
	case at >= 0:
		c.doc.Field(state, "timeout", "to").Warnf("decision.timeout", "%s can time out into %s, which lies behind its approval. A timeout is no approval, so the tools that act are refused there. "+
			"If they are to run, give the timeout a state of its own.", s, quote(closed[at]))
	}
}

// checkQuorum can count the approvers only if each is one member's address.
func checkQuorum(at *yamldoc.Field, quorum int, approvers []string) {
	members := set{}
	for _, approver := range approvers {
		if !strings.Contains(approver, "@") || strings.ContainsAny(approver, ":*") {
			return
		}
		members.add(strings.ToLower(approver))
	}
	if len(members) > 0 && quorum > len(members) {
		at.Errorf("decision.quorum", "The quorum is %d, but approvers names only %d, so it can never be reached.", quorum, len(members))
	}
}
