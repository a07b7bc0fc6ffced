package local

import (
	"cmp"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/term"
)

// drawMove draws the events that open and close states and sub-workflows.
func (p *progress) drawMove(own *sessionProgress, e archmax.Event) {
	leave := func(mark term.Span, body ...term.Span) {
		p.edge(e, mark, body...)
		own.open, own.why = "", ""
	}
	switch e.Type {
	case "advance":
		own.why = e.Reason
	case "tool-called":
		if reason, ok := e.Args["reason"].(string); ok && e.Tool == "archmax_reset" {
			own.why = "reset: " + reason
		}
	case "delivered":
		own.why = "woken by " + e.Trigger
	case "state-enter":
		p.edge(e, term.Cyan("● "), term.Bold(term.OneLine(e.State)), term.Note(own.why))
		own.open, own.why = term.OneLine(e.State), ""
	case "state-leave":
		if own.open == "" { // a decision, a failure or a raise has closed it
			return
		}
		if e.Next == e.State && own.why == "" {
			leave(term.Green("✔ "), term.Plain(own.open+" → done"))
		} else {
			leave(term.Green("✔ "), term.Plain(own.open+" → "+term.OneLine(e.Next)), term.Note(own.why))
		}
	case "decided":
		how := "decided by a person"
		if e.Verdict == "timeout" {
			how = "nobody decided in time"
		}
		leave(term.Yellow("◆ "), term.Plain(term.OneLine(cmp.Or(e.Tool, e.State)+" → "+e.To)), term.Note(how))
	case "state-error-routed":
		leave(term.Red("✖ "), term.Plain(term.OneLine(e.State+" → "+e.To)), term.Note(e.Reason))
	case "raised":
		p.step(e, term.Red("✖ "), term.Red("raised "+e.Code), term.Note(e.Reason))
		leave(term.Red("✖ "), term.Plain(term.OneLine(e.State)+" → failed"))
	case "parked":
		switch {
		case e.Tool != "":
			leave(term.Yellow("◆ "), term.Plain(term.OneLine(e.State)+" → parked"), term.Note("for a decision about "+e.Tool))
		case e.Awaiting == "decision":
			leave(term.Yellow("◆ "), term.Plain(term.OneLine(e.State)+" → parked"), term.Note("for a decision"))
		default:
			leave(term.Yellow("◇ "), term.Plain(term.OneLine(e.State)+" → parked"), term.Note("for input"))
		}
	case "sub-workflow-start":
		own.crowded = own.children > 0
		own.children++
		p.step(e, term.Cyan("╭ "), term.Bold(e.Workflow), term.Note("sub-workflow "+e.DispatchID))
	case "sub-workflow-result":
		own.children = max(0, own.children-1)
		p.drawChildEnd(own, e)
		delete(p.sessions, e.DispatchID)
	}
}

func (p *progress) drawChildEnd(own *sessionProgress, e archmax.Event) {
	name := e.Workflow
	if own.crowded {
		name += " " + e.DispatchID
	}
	switch {
	case e.Status == "error":
		p.step(e, term.Red("╰ "), term.Plain(name+" failed"), term.Note(e.Reason), term.Elapsed(e.DurationMS))
	case e.Status == "parked":
		p.step(e, term.Yellow("╰ "), term.Plain(name+" parked"), term.Elapsed(e.DurationMS))
	case len(e.Returns) > 0:
		p.step(e, term.Green("╰ "), term.Plain(name+" returned "+strings.Join(e.Returns, ", ")), term.Elapsed(e.DurationMS))
	default:
		p.step(e, term.Green("╰ "), term.Plain(name+" finished"), term.Elapsed(e.DurationMS))
	}
}
