package remote

import (
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/runtime/session"
)

func markVerb() verb {
	return verb{
		use: "mark <agent/env> <session> <callId>", about: "Say whether a call with an unknown effect was done", route: "POST E/sessions/{session}/mark",
		options: []option{
			{"done", "", switchOption, "The call took effect"}, {"not-done", "", switchOption, "It did not, so the agent may repeat it"},
			{"comment", "comment", textOption, "What you found, as `text` for the agent"},
		},
		success: "Marked {callId} as {verdict}.",
		run: func(r *runner) error {
			if r.flagIsOn("done") == r.flagIsOn("not-done") {
				return command.Usagef("give either --done or --not-done")
			}
			r.body["done"], r.args["verdict"] = r.flagIsOn("done"), session.Mark{Done: r.flagIsOn("done")}.Verdict()
			return r.call()
		},
	}
}

func (r *runner) suggestMarks(id string, unknown []session.ActingCall) {
	view.UnknownEffects(r.Err, unknown, func(callID, flag string) string {
		return r.commandOn("session mark", id) + " " + term.ShellQuote(callID) + " " + flag
	})
}

// listSessions adds a column for what needs attention, if anything does.
func listSessions(r *runner) error {
	most, _ := r.cmd.Flags().GetInt("limit") // the verb has the flag
	items, err := client.List[map[string]any](r.ctx, r.client, r.path, r.query(), most)
	if err != nil {
		return err
	}
	if !r.asJSON(map[string]any{"items": items}) {
		columns := strings.Fields(r.columns)
		if addNotes(items) {
			columns = append(columns, "note")
		}
		r.table(items, columns)
	}
	if most > 0 && len(items) == most {
		r.Err.Line(term.Dim("There may be more: --limit 0 shows all."))
	}
	return nil
}

func addNotes(sessions []map[string]any) (added bool) {
	for _, item := range sessions {
		var notes []string
		if item["unknownEffects"] != nil {
			notes = append(notes, "unknown effect")
		}
		if why, waits := item["postponed"].(string); waits {
			notes = append(notes, "postponed: "+term.Shorten(why, widestCell))
		}
		var about struct {
			Children  session.Children
			StartedBy *session.StartedBy
			Usage     struct{ CostUSD *float64 }
		}
		_ = value.Unmarshal(value.JSON(item), &about) // a note is no reason to fail
		if children := view.Children(about.Children); children != "" {
			notes = append(notes, "children: "+children)
		}
		if about.StartedBy != nil && about.Usage.CostUSD != nil {
			notes = append(notes, fmt.Sprintf("$%.4f", *about.Usage.CostUSD))
		}
		if notes != nil {
			item["note"], added = strings.Join(notes, "; "), true
		}
	}
	return added
}
