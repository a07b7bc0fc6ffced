package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
)

const argumentColumns = 60

// spokenFor lists the tools whose success has an event of its own.
var spokenFor = []string{"archmax_advance", "archmax_reset", "archmax_wait", "archmax_raise", "archmax_set_variables", "archmax_add_message"}

// drawWork draws what happens inside a state. Work that is still going on is
// left to the status line.
func (f *flow) drawWork(l *lane, e archmax.Event) {
	switch e.Type {
	case "tool-called":
		l.details[e.CallID] = callDetail(e)
	case "tool-result":
		f.drawToolResult(l, e)
	case "tool-blocked":
		f.step(e, red("⊘ "), plain(oneLine(e.Tool)), red(" blocked"), origin(e), aside(brief(e.Reason, 2*briefColumns)))
	case "variables-set":
		if names := slices.DeleteFunc(slices.Clone(e.Names), func(name string) bool { return name == "title" }); len(names) > 0 {
			lock := ""
			if e.Locked {
				lock = "locked"
			}
			f.step(e, dim("= "), plain(strings.Join(names, ", ")), aside(lock))
		}
	case "title-set":
		f.step(e, dim("= "), plain("title"), aside(e.Title))
	case "hook-verdict":
		f.drawVerdict(l, e)
	case "hook-passed":
		f.step(e, green("✓ "), plain(e.Phase+" hook"))
	case "hook-rejected":
		if l.refusal == "" || !strings.Contains(e.Reason, l.refusal) {
			f.step(e, red("✖ "), plain(e.Phase+" hook"), aside(e.Reason))
			l.refusal = strings.TrimSuffix(e.Reason, ".")
		}
	case "hook-start":
		l.refusal = ""
	case "hook-output", "code-output":
		f.step(e, dim("› "), dim(e.Line))
	case "code-start":
		f.step(e, cyan("▸ "), plain(e.Script))
	case "grader-start":
		f.step(e, cyan("▸ "), plain("grader"))
	case "code-result", "grader-result":
		if e.Status == "error" {
			f.step(e, red("✖ "), plain(strings.TrimSuffix(string(e.Type), "-result")+" failed"), aside(e.Reason), took(e.DurationMS))
		}
	case "warning":
		if e.Scope != "turn" { // the outcome gives a refusal's reason
			f.step(e, yellow("! "), yellow(e.Message))
		}
	}
}

func (f *flow) drawToolResult(l *lane, e archmax.Event) {
	name := plain(strings.TrimSpace(e.Tool + " " + l.details[e.CallID]))
	delete(l.details, e.CallID)
	switch refusal := l.refusal; {
	case strings.HasPrefix(e.Tool, "archmax_workflow_"):
	case e.Status == "error" && e.Tool == "archmax_advance" && refusal != "" && strings.Contains(e.Output, refusal):
		l.refusal = ""
	case e.Status == "error":
		problem := strings.TrimPrefix(strings.TrimPrefix(e.Output, "Error: "), e.Tool+" rejected: ")
		f.step(e, red("✖ "), name, origin(e), aside(brief(problem, briefColumns)), took(e.DurationMS))
	case !slices.Contains(spokenFor, e.Tool):
		f.step(e, green("✓ "), name, origin(e), took(e.DurationMS))
	}
}

// callDetail says what a call is about, by its arguments if nothing says it better.
func callDetail(e archmax.Event) string {
	source, _ := e.Args["source"].(string)
	destination, _ := e.Args["destination"].(string)
	switch {
	case e.Detail != "":
		return brief(e.Detail, briefColumns)
	case source != "" && destination != "":
		return brief(source+" → "+destination, briefColumns)
	case len(e.Args) == 0:
		return ""
	}
	return brief(string(value.JSON(e.Args)), argumentColumns)
}

// origin marks a call that the agent did not make.
func origin(e archmax.Event) span {
	return aside(map[string]string{"script": "by a script", "lifecycle": "by a hook"}[e.Origin])
}

func (f *flow) drawVerdict(l *lane, e archmax.Event) {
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
		f.step(e, green("✓ "), plain(name), aside(e.Reason))
		return
	case "correct":
		f.step(e, yellow("↻ "), plain(name), yellow(" asks for a correction"), aside(e.Reason))
	default:
		f.step(e, red("✖ "), plain(name), red(" vetoes"), aside(e.Reason))
	}
	l.refusal = cmp.Or(strings.TrimSuffix(e.Reason, "."), e.Verdict)
}
