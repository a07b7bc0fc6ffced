package local

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/term"
)

const argumentColumns = 60

// toolsWithOwnEvent lists the tools whose success has an event of its own.
var toolsWithOwnEvent = []string{"archmax_advance", "archmax_reset", "archmax_wait", "archmax_raise", "archmax_set_variables", "archmax_add_message"}

// drawWork draws what happens inside a state. Work that is still going on is
// left to the status line.
func (p *progress) drawWork(own *sessionProgress, e archmax.Event) {
	switch e.Type {
	case "tool-called":
		own.details[e.CallID] = callDetail(e)
	case "tool-result":
		p.drawToolResult(own, e)
	case "tool-blocked":
		p.step(e, term.Red("⊘ "), term.Plain(term.OneLine(e.Tool)), term.Red(" blocked"), origin(e), term.Note(term.Shorten(e.Reason, 2*term.QuoteColumns)))
	case "variables-set":
		if names := slices.DeleteFunc(slices.Clone(e.Names), func(name string) bool { return name == "title" }); len(names) > 0 {
			lock := ""
			if e.Locked {
				lock = "locked"
			}
			p.step(e, term.Dim("= "), term.Plain(strings.Join(names, ", ")), term.Note(lock))
		}
	case "title-set":
		p.step(e, term.Dim("= "), term.Plain("title"), term.Note(e.Title))
	case "hook-verdict":
		p.drawVerdict(own, e)
	case "hook-passed":
		p.step(e, term.Green("✓ "), term.Plain(e.Phase+" hook"))
	case "hook-rejected":
		if own.refusal == "" || !strings.Contains(e.Reason, own.refusal) {
			p.step(e, term.Red("✖ "), term.Plain(e.Phase+" hook"), term.Note(e.Reason))
			own.refusal = strings.TrimSuffix(e.Reason, ".")
		}
	case "hook-start":
		own.refusal = ""
	case "hook-output", "code-output":
		p.step(e, term.Dim("› "), term.Dim(e.Line))
	case "code-start":
		p.step(e, term.Cyan("▸ "), term.Plain(e.Script))
	case "grader-start":
		p.step(e, term.Cyan("▸ "), term.Plain("grader"))
	case "code-result", "grader-result":
		if e.Status == "error" {
			p.step(e, term.Red("✖ "), term.Plain(strings.TrimSuffix(string(e.Type), "-result")+" failed"), term.Note(e.Reason), term.Elapsed(e.DurationMS))
		}
	case "warning":
		if e.Scope != "turn" { // the outcome gives a refusal's reason
			p.step(e, term.Yellow("! "), term.Yellow(e.Message))
		}
	}
}

func (p *progress) drawToolResult(own *sessionProgress, e archmax.Event) {
	name := term.Plain(strings.TrimSpace(e.Tool + " " + own.details[e.CallID]))
	delete(own.details, e.CallID)
	switch refusal := own.refusal; {
	case strings.HasPrefix(e.Tool, "archmax_workflow_"):
	case e.Status == "error" && e.Tool == "archmax_advance" && refusal != "" && strings.Contains(e.Output, refusal):
		own.refusal = ""
	case e.Status == "error":
		problem := strings.TrimPrefix(strings.TrimPrefix(e.Output, "Error: "), e.Tool+" rejected: ")
		p.step(e, term.Red("✖ "), name, origin(e), term.Note(term.Shorten(problem, term.QuoteColumns)), term.Elapsed(e.DurationMS))
	case !slices.Contains(toolsWithOwnEvent, e.Tool):
		p.step(e, term.Green("✓ "), name, origin(e), term.Elapsed(e.DurationMS))
	}
}

// callDetail summarizes a tool call. It falls back on the call's arguments.
func callDetail(e archmax.Event) string {
	source, _ := e.Args["source"].(string)
	destination, _ := e.Args["destination"].(string)
	switch {
	case e.Detail != "":
		return term.Shorten(e.Detail, term.QuoteColumns)
	case source != "" && destination != "":
		return term.Shorten(source+" → "+destination, term.QuoteColumns)
	case len(e.Args) == 0:
		return ""
	}
	return term.Shorten(string(value.JSON(e.Args)), argumentColumns)
}

// origin marks a call that the agent did not make.
func origin(e archmax.Event) term.Span {
	return term.Note(map[string]string{"script": "by a script", "lifecycle": "by a hook"}[e.Origin])
}

func (p *progress) drawVerdict(own *sessionProgress, e archmax.Event) {
	name := e.Label
	if strings.HasPrefix(name, "rubric#") {
		name = "rubric"
	}
	if e.Phase == "before" {
		name += " before " + e.State
	}
	switch e.Verdict {
	case "ok":
		if e.Reason == "ok" { // what a hook that gives no reason reports
			e.Reason = ""
		}
		p.step(e, term.Green("✓ "), term.Plain(name), term.Note(e.Reason))
		return
	case "correct":
		p.step(e, term.Yellow("↻ "), term.Plain(name), term.Yellow(" asks for a correction"), term.Note(e.Reason))
	default:
		p.step(e, term.Red("✖ "), term.Plain(name), term.Red(" vetoes"), term.Note(e.Reason))
	}
	own.refusal = cmp.Or(strings.TrimSuffix(e.Reason, "."), e.Verdict)
}
