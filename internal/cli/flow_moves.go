package cli

import (
	"strings"

	"github.com/archmax/archmax"
)

// drawMove draws the events that open and close states and sub-workflows.
func (f *flow) drawMove(l *lane, e archmax.Event) {
	leave := func(mark span, body ...span) {
		f.edge(e, mark, body...)
		l.open, l.why = "", ""
	}
	switch e.Type {
	case "advance":
		l.why = e.Reason
	case "tool-called":
		if reason, ok := e.Args["reason"].(string); ok && e.Tool == "archmax_reset" {
			l.why = "reset: " + reason
		}
	case "delivered":
		l.why = "woken by " + e.Trigger
	case "state-enter":
		f.edge(e, cyan("● "), bold(oneLine(e.State)), aside(l.why))
		l.open, l.why = oneLine(e.State), ""
	case "state-leave":
		if l.open == "" { // a decision, a failure or a raise has closed it
			return
		}
		if e.Next == e.State && l.why == "" {
			leave(green("✔ "), plain(l.open+" → done"))
		} else {
			leave(green("✔ "), plain(l.open+" → "+oneLine(e.Next)), aside(l.why))
		}
	case "decided":
		leave(yellow("◆ "), plain(oneLine(e.State+" → "+e.To)), aside("decided by a person"))
	case "state-error-routed":
		leave(red("✖ "), plain(oneLine(e.State+" → "+e.To)), aside(e.Reason))
	case "raised":
		f.step(e, red("✖ "), red("raised "+e.Code), aside(e.Reason))
		leave(red("✖ "), plain(oneLine(e.State)+" → failed"))
	case "parked":
		if e.Awaiting == "decision" {
			leave(yellow("◆ "), plain(oneLine(e.State)+" → parked"), aside("for a decision"))
		} else {
			leave(yellow("◇ "), plain(oneLine(e.State)+" → parked"), aside("for input"))
		}
	case "sub-workflow-start":
		l.crowded = l.children > 0
		l.children++
		f.step(e, cyan("╭ "), bold(e.Workflow), aside("sub-workflow "+e.DispatchID))
	case "sub-workflow-result":
		l.children = max(0, l.children-1)
		f.drawChildEnd(l, e)
		delete(f.lanes, e.DispatchID)
	}
}

func (f *flow) drawChildEnd(l *lane, e archmax.Event) {
	name := e.Workflow
	if l.crowded {
		name += " " + e.DispatchID
	}
	switch {
	case e.Status == "error":
		f.step(e, red("╰ "), plain(name+" failed"), aside(e.Reason), took(e.DurationMS))
	case e.Status == "parked":
		f.step(e, yellow("╰ "), plain(name+" parked"), took(e.DurationMS))
	case len(e.Returns) > 0:
		f.step(e, green("╰ "), plain(name+" returned "+strings.Join(e.Returns, ", ")), took(e.DurationMS))
	default:
		f.step(e, green("╰ "), plain(name+" finished"), took(e.DurationMS))
	}
}
