package cli

import (
	"strings"

	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/runtime/session"
)

func markVerb() verb {
	return verb{
		use: "mark <agent/env> <session> <callId>", about: "Say whether a call with an unknown effect was done", route: "POST E/sessions/{session}/mark",
		options: []option{
			{"done", "", aSwitch, "The call took effect"}, {"not-done", "", aSwitch, "It did not, so the agent may repeat it"},
			{"comment", "comment", aText, "What you found, as `text` for the agent"},
		},
		says: "Marked {callId} as {verdict}.",
		run: func(r *remote) error {
			if r.on("done") == r.on("not-done") {
				return usagef("give either --done or --not-done")
			}
			r.body["done"], r.args["verdict"] = r.on("done"), session.Mark{Done: r.on("done")}.Verdict()
			return r.call()
		},
	}
}

func (r *remote) offerRemoteMarks(id string, unknown []session.ActingCall) {
	showUnknownEffects(r.err, unknown, func(callID, flag string) string {
		return r.commandOn("session mark", id) + " " + shellQuote(callID) + " " + flag
	})
}

// listRemoteSessions adds a column for what needs attention, if anything does.
func listRemoteSessions(r *remote) error {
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
		r.err.line(dim("There may be more: --limit 0 shows all."))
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
			notes = append(notes, "postponed: "+brief(why, widestCell))
		}
		if notes != nil {
			item["note"], added = strings.Join(notes, "; "), true
		}
	}
	return added
}
