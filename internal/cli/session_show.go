package cli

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
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A remoteOutcome has only the id if the server did not wait.
type remoteOutcome struct {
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

func (r *remote) showRemoteOutcome(o remoteOutcome) {
	if said := strings.TrimSpace(o.Reply); o.Kind == "" {
		r.out.line(plain(o.SessionID))
		r.explainPostponement(o.SessionID, o.Postponed)
		return
	} else if said != "" {
		r.out.hang(nil, plain(said))
	}
	switch {
	case o.Kind == archmax.Completed:
		r.err.line(dim(o.SessionID + " is completed."))
	case o.Kind != archmax.Parked:
		r.err.hang(row{red("✖ ")}, plain(o.SessionID+" is "+string(o.Kind)+": "+cmp.Or(o.Rejected, o.Exit.Reason)))
		if o.Exit.Code == session.CodeError {
			offer(r.err, "Once that is put right, go on", r.commandOn("session resume", o.SessionID))
		}
	case o.Pending.Seq == 0:
		r.err.hang(row{yellow("◇ ")}, plain(o.SessionID+" waits: "+o.Pending.Reason))
	default:
		r.offerRemoteDecision(o.SessionID, &o.Pending.Decision, nil)
		r.offerChoices(o.SessionID, &o.Pending.Decision)
	}
	r.offerRemoteMarks(o.SessionID, o.UnknownEffects)
}

// explainPostponement says nothing if why is empty.
func (r *remote) explainPostponement(id, why string) {
	if why != "" {
		r.err.hang(row{yellow("◇ ")}, plain(id+" is postponed, and goes on by itself: "+why))
		offer(r.err, "Try now", r.commandOn("session resume", id))
	}
}

func (r *remote) commandOn(verb, id string) string {
	return program() + " " + verb + " " + shellQuote(r.target.String()) + " " + shellQuote(id)
}

// offerRemoteDecision takes what became of the evidence, if that is known.
func (r *remote) offerRemoteDecision(id string, decision *session.Decision, evidence []decisions.Evidence) {
	r.err.hang(row{yellow("◆ ")}, bold(cmp.Or(decision.Title, decision.State)), plain(" awaits a decision"))
	r.err.hang(indent, plain(strings.TrimSpace(decision.Instructions)))
	if len(decision.Approvers) > 0 {
		r.err.hang(indent, dim("Approvers: "), plain(oneLine(strings.Join(decision.Approvers, ", "))))
	}
	showFrozen(r.err, decision)
	for i, path := range decision.Evidence {
		if i < len(evidence) && evidence[i].Reason != "" {
			r.warn(path + ": " + evidence[i].Reason)
		} else {
			offer(r.err, "Read the evidence", fmt.Sprint(r.commandOn("decision evidence", id), " ", decision.Seq, " ", shellQuote(path)))
		}
	}
}

// offerChoices names the seq, so that a command from the shell's history decides nothing later.
func (r *remote) offerChoices(id string, decision *session.Decision) {
	for _, edge := range choices(decision) {
		offerChoice(r.err, decision, edge, fmt.Sprint(r.commandOn("session decide", id), " --seq ", decision.Seq, " ", shellQuote(edge.To)))
	}
}

func showRemoteSession(r *remote) error {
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
			text = message.Tool + " " + message.Status + ": " + brief(text, briefColumns)
		}
		if strings.TrimSpace(text) != "" {
			r.out.hang(row{dim(fmt.Sprintf("%-11s", message.Role))}, plain(text))
		}
	}
	r.out.gap()
	for _, key := range []string{"messages", "auditTrail", "decision", "variables", "specHash", "evidence", "receipts", "mayDecide", "postponed", "unknownEffects", "replay"} {
		delete(answer, key)
	}
	r.show(answer)
	if s.Replay != nil {
		r.out.hang(nil, plain(replayLine(*s.Replay)))
	}
	for _, p := range s.Receipts {
		r.out.line(dim(fmt.Sprintf("decision %d  ", p.Seq)), plain(oneLine(p.Member+" chose "+p.To+" at "+p.State)), aside(p.Status))
	}
	r.explainPostponement(r.args["session"], s.Postponed)
	r.offerRemoteMarks(r.args["session"], s.UnknownEffects)
	if s.Resumable {
		offer(r.err, "Go on where it was cut off", r.commandOn("session resume", r.args["session"]))
	}
	if s.Decision == nil {
		return nil
	}
	if r.offerRemoteDecision(r.args["session"], s.Decision, s.Evidence); s.MayDecide {
		r.offerChoices(r.args["session"], s.Decision)
	} else {
		r.err.line(dim("This is not for you to decide."))
	}
	return nil
}

func printEvents(r *remote) error {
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
			r.out.line(plain(strings.TrimSpace(event)))
		}
	}
}
