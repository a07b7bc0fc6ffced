package remote

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A firingOutcome is the server's answer to a firing. It has only the session id if the server did not wait.
type firingOutcome struct {
	SessionID, Reply, Rejected string
	Postponed                  string
	OtherDecisions             []*session.Decision
	UnknownEffects             []session.ActingCall
	Kind                       archmax.OutcomeKind
	Exit                       session.Exit
	Voting                     decisions.Voting
	Pending                    struct {
		session.Decision
		Reason string
	}
}

func (r *runner) showOutcome(o firingOutcome) {
	if said := strings.TrimSpace(o.Reply); o.Kind == "" {
		r.Out.Line(term.Plain(o.SessionID))
		r.explainPostponement(o.SessionID, o.Postponed)
		return
	} else if said != "" {
		r.Out.Paragraph(nil, term.Plain(said))
	}
	switch {
	case o.Kind == archmax.Completed:
		r.Err.Line(term.Dim(o.SessionID + " is completed."))
	case o.Kind != archmax.Parked:
		r.Err.Paragraph(term.Row{term.Red("✖ ")}, term.Plain(o.SessionID+" is "+string(o.Kind)+": "+cmp.Or(o.Rejected, o.Exit.Reason)))
		if o.Exit.Code == session.CodeError {
			r.Err.Suggest("Once that is put right, go on", r.commandOn("session resume", o.SessionID))
		}
	case o.Pending.Seq == 0:
		r.Err.Paragraph(term.Row{term.Yellow("◇ ")}, term.Plain(o.SessionID+" waits: "+o.Pending.Reason))
	default:
		r.suggestDecision(o.SessionID, &o.Pending.Decision, nil)
		r.suggestChoices(o.SessionID, &o.Pending.Decision, o.Voting)
	}
	r.suggestOthers(o.SessionID, o.OtherDecisions)
	r.suggestMarks(o.SessionID, o.UnknownEffects)
}

// suggestOthers prints the questions of further sub-workflows that wait at the same time.
func (r *runner) suggestOthers(id string, others []*session.Decision) {
	for _, decision := range others {
		r.suggestDecision(id, decision, nil)
		r.suggestChoices(id, decision, decisions.Voting{Needed: max(decision.Quorum, 1)})
	}
}

// explainPostponement prints why a session is postponed. It prints nothing if why is empty.
func (r *runner) explainPostponement(id, why string) {
	if why != "" {
		r.Err.Paragraph(term.Row{term.Yellow("◇ ")}, term.Plain(id+" is postponed, and goes on by itself: "+why))
		r.Err.Suggest("Try now", r.commandOn("session resume", id))
	}
}

func (r *runner) commandOn(verb, id string) string {
	return term.Program() + " " + verb + " " + term.ShellQuote(r.target.String()) + " " + term.ShellQuote(id)
}

// suggestDecision prints a pending decision. evidence has the status of each file, or is nil if that is not known.
func (r *runner) suggestDecision(id string, decision *session.Decision, evidence []decisions.Evidence) {
	r.Err.Paragraph(term.Row{term.Yellow("◆ ")}, term.Bold(cmp.Or(decision.Title, decision.State)), term.Plain(" awaits a decision"))
	r.Err.Paragraph(term.Indent, term.Plain(strings.TrimSpace(decision.Instructions)))
	if decision.AskedBy != "" {
		r.Err.Paragraph(term.Indent, term.Dim("Asked by: "), term.Plain(term.OneLine(decision.AskedBy)))
	}
	if len(decision.Approvers) > 0 {
		r.Err.Paragraph(term.Indent, term.Dim("Approvers: "), term.Plain(term.OneLine(strings.Join(decision.Approvers, ", "))))
	}
	view.Terms(r.Err, decision)
	for i, path := range decision.Evidence {
		if i < len(evidence) && evidence[i].Reason != "" {
			r.Warn(path + ": " + evidence[i].Reason)
		} else {
			r.Err.Suggest("Read the evidence", fmt.Sprint(r.commandOn("decision evidence", id), " ", decision.Seq, " ", term.ShellQuote(path)))
		}
	}
}

// suggestChoices prints where a decision stands, and a command for each choice. Each names the decision's seq and the
// values that voters have changed, so that repeating it from the shell's history cannot decide on anything else.
func (r *runner) suggestChoices(id string, decision *session.Decision, voting decisions.Voting) {
	if r.showVoting(decision, voting); voting.WhyNot != "" {
		r.Err.Paragraph(nil, term.Dim("This is not for you to decide. "+voting.WhyNot))
		return
	}
	for _, edge := range decision.Choices() {
		command := fmt.Sprint(r.commandOn("session decide", id), " --seq ", decision.Seq, " ", term.ShellQuote(edge.To))
		if len(voting.Variables) > 0 && edge.Type != session.Reject {
			command += " --variables " + term.ShellQuote(string(value.JSON(voting.Variables)))
		}
		view.Choice(r.Err, decision, edge, command)
	}
}

func showSession(r *runner) error {
	var answer map[string]any
	var s struct {
		Messages        []session.Message
		Decision        *session.Decision
		OtherDecisions  []*session.Decision
		Children        session.Children
		ParentSessionID string
		HasStarted      bool
		Evidence        []decisions.Evidence
		Receipts        []decisions.Attestation
		Voting          decisions.Voting
		MayDecide       bool
		Resumable       bool
		Postponed       string
		Replay          *sessions.Replay
		UnknownEffects  []session.ActingCall
	}
	if err := r.send(&answer); err != nil || r.asJSON(answer) {
		return err
	}
	if err := value.Unmarshal(value.JSON(answer), &s); err != nil {
		return err
	}
	for _, message := range s.Messages {
		text := cmp.Or(message.Said, message.Text)
		if message.Tool != "" {
			text = message.Tool + " " + message.Status + ": " + term.Shorten(text, term.QuoteColumns)
		}
		if strings.TrimSpace(text) != "" {
			r.Out.Paragraph(term.Row{term.Dim(fmt.Sprintf("%-11s", message.Role))}, term.Plain(text))
		}
	}
	r.Out.BlankLine()
	for _, key := range []string{"messages", "auditTrail", "decision", "variables", "specHash", "evidence", "receipts", "mayDecide", "voting", "postponed", "unknownEffects", "replay",
		"otherDecisions", "children", "hasStarted"} {
		delete(answer, key)
	}
	r.show(answer)
	if children := view.Children(s.Children); children != "" {
		r.Out.Line(term.Dim("children  "), term.Plain(children))
	}
	if s.HasStarted {
		r.Err.Suggest("List the sessions that it has started", term.Program()+" session list "+term.ShellQuote(r.target.String())+" --started-by "+term.ShellQuote(r.args["session"]))
	}
	if s.ParentSessionID == "" {
		defer r.suggestOthers(r.args["session"], s.OtherDecisions)
	}
	if s.Replay != nil {
		r.Out.Paragraph(nil, term.Plain(replayLine(*s.Replay)))
	}
	for _, p := range s.Receipts {
		what := p.DecidedBy + " chose " + p.To
		if p.TimedOut {
			what = "timed out to " + p.To
		}
		if p.Tool != "" {
			what += " for " + p.Tool
		}
		r.Out.Line(term.Dim(fmt.Sprintf("decision %d  ", p.Seq)), term.Plain(term.OneLine(what+" at "+p.State)), term.Note(p.Status))
	}
	r.explainPostponement(r.args["session"], s.Postponed)
	r.suggestMarks(r.args["session"], s.UnknownEffects)
	if s.Resumable {
		r.Err.Suggest("Go on where it was cut off", r.commandOn("session resume", r.args["session"]))
	}
	if s.Decision == nil {
		return nil
	}
	if !s.MayDecide && s.Voting.WhyNot == "" { // Only a root session has a voting.
		s.Voting.WhyNot = "A sub-workflow's decision is made on the session that called it."
	}
	r.suggestDecision(r.args["session"], s.Decision, s.Evidence)
	r.suggestChoices(r.args["session"], s.Decision, s.Voting)
	return nil
}

func printEvents(r *runner) error {
	body, err := r.client.Open(r.ctx, client.Request{Method: r.method, Path: r.path})
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if event, isData := strings.CutPrefix(line, "data: "); isData {
			r.Out.Line(term.Plain(strings.TrimSpace(event)))
		}
	}
}
