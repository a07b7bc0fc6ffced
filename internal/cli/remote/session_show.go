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
	UnknownEffects             []session.ActingCall
	Kind                       archmax.OutcomeKind
	Exit                       session.Exit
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
		r.suggestChoices(o.SessionID, &o.Pending.Decision)
	}
	r.suggestMarks(o.SessionID, o.UnknownEffects)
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

// suggestChoices prints a command for each choice. Each names the decision's seq, so that repeating it from the shell's
// history cannot decide a later one.
func (r *runner) suggestChoices(id string, decision *session.Decision) {
	for _, edge := range decision.Choices() {
		view.Choice(r.Err, decision, edge, fmt.Sprint(r.commandOn("session decide", id), " --seq ", decision.Seq, " ", term.ShellQuote(edge.To)))
	}
}

func showSession(r *runner) error {
	var answer map[string]any
	var s struct {
		Messages       []session.Message
		Decision       *session.Decision
		Evidence       []decisions.Evidence
		Receipts       []decisions.Attestation
		MayDecide      bool
		Resumable      bool
		Postponed      string
		Replay         *sessions.Replay
		UnknownEffects []session.ActingCall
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
	for _, key := range []string{"messages", "auditTrail", "decision", "variables", "specHash", "evidence", "receipts", "mayDecide", "postponed", "unknownEffects", "replay"} {
		delete(answer, key)
	}
	r.show(answer)
	if s.Replay != nil {
		r.Out.Paragraph(nil, term.Plain(replayLine(*s.Replay)))
	}
	for _, p := range s.Receipts {
		r.Out.Line(term.Dim(fmt.Sprintf("decision %d  ", p.Seq)), term.Plain(term.OneLine(p.Member+" chose "+p.To+" at "+p.State)), term.Note(p.Status))
	}
	r.explainPostponement(r.args["session"], s.Postponed)
	r.suggestMarks(r.args["session"], s.UnknownEffects)
	if s.Resumable {
		r.Err.Suggest("Go on where it was cut off", r.commandOn("session resume", r.args["session"]))
	}
	if s.Decision == nil {
		return nil
	}
	if r.suggestDecision(r.args["session"], s.Decision, s.Evidence); s.MayDecide {
		r.suggestChoices(r.args["session"], s.Decision)
	} else {
		r.Err.Line(term.Dim("This is not for you to decide."))
	}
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
