package remote

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/notifications"
)

func decisionCommand(env *command.Env) *cobra.Command {
	const webhook = "E/decision-webhook"
	return command.Parent("decision", "See what waits for you, and who decided what", command.GroupContent, buildVerbs(env,
		verb{use: "inbox", about: "List what waits for you in all agents, newest first", route: "GET /inbox", limit: 50, run: showInbox},
		verb{use: "evidence <agent/env> <session> <seq> <path>", about: "Print a file as a decision showed it", route: "GET E/sessions/{session}/evidence/{seq}/{path}",
			options: []option{outputOption}, run: download},
		verb{use: "preview <agent/env> <session> <seq> <path>", about: "Print the text of a decision's file, such as a PDF", route: "GET E/sessions/{session}/previews/{seq}/{path}"},
		verb{use: "receipts [agent/env]", about: "List who decided what, newest first; --json has the hashes", route: "GET E/receipts", limit: 50,
			columns: "at decidedBy sessionId seq state to status commit", options: []option{{"session", "sessionId", textOption, "Only those of the session with this `id`"}}},
		verb{use: "webhook [agent/env]", about: "Show the webhook that announces decisions", route: "GET " + webhook, run: showWebhook},
		verb{use: "hook <agent/env> <url>", about: "Set it, and print its secret if that is new", route: "PUT " + webhook, run: showWebhook, options: []option{
			{"testing", "testing", switchOption, "Announce those of testing sessions too"}, {"new-secret", "newSecret", switchOption, "End the old secret"}}},
		verb{use: "unhook <agent/env>", about: "Remove it", route: "DELETE " + webhook, success: "Decisions are no longer announced."},
		verb{use: "announcements [agent/env]", about: "List what it was sent, with the last results", route: "GET " + webhook + "/announcements", limit: 50,
			columns: "sessionId seq status attempts triedAt nextAt result"},
	)...)
}

func showInbox(r *runner) error {
	most, _ := r.cmd.Flags().GetInt("limit") // the verb has the flag
	items, err := client.List[decisions.Waiting](r.ctx, r.client, r.path, nil, most)
	if err != nil || r.asJSON(map[string]any{"items": items}) {
		return err
	}
	var rows []map[string]any
	for _, w := range items {
		row := map[string]any{
			"agent/env": w.Agent + "/" + w.Environment, "sessionId": w.SessionID, "seq": strconv.Itoa(w.Decision.Seq), "mode": w.Mode,
			"askedAt": w.Decision.CreatedAt.String(), "title": term.Shorten(w.Title, term.QuoteColumns),
			"question": term.Shorten(cmp.Or(w.Decision.Title, w.Decision.Instructions, w.Decision.State), term.QuoteColumns),
		}
		if w.Decision.Quorum > 1 {
			row["votes"] = votesSoFar(&w.Decision, w.Voting)
		}
		if !w.Decision.DueAt.IsZero() {
			row["dueAt"] = w.Decision.DueAt.String()
		}
		rows = append(rows, row)
	}
	r.table(rows, strings.Fields("agent/env sessionId seq mode askedAt question title votes dueAt"))
	if len(items) > 0 {
		r.Err.Suggest("See the newest", term.Program()+" session show "+term.ShellQuote(items[0].Agent+"/"+items[0].Environment)+" "+term.ShellQuote(items[0].SessionID))
	}
	if most > 0 && len(items) == most {
		r.Err.Line(term.Dim("There may be more: --limit 0 shows all."))
	}
	return nil
}

// showWebhook keeps standard output for the secret, if there is one.
func showWebhook(r *runner) error {
	var answer map[string]any
	var w notifications.SavedWebhook
	if err := r.send(&answer); err != nil || r.asJSON(answer) {
		return err
	}
	if err := value.Unmarshal(value.JSON(answer), &w); err != nil {
		return err
	}
	switch {
	case w.URL == "":
		r.Err.Line(term.Dim("There is none."))
	case w.Secret != "":
		r.Err.Line(term.Dim("Give the receiver this secret. It is shown only once."))
		r.Out.Line(term.Plain(w.Secret))
	case w.Gone:
		r.Warn("The receiver answered 410 Gone, so nothing is sent until the webhook is set again.")
		fallthrough
	default:
		r.Out.Line(term.Plain(w.URL), term.Note(map[bool]string{true: "production and testing", false: "production"}[w.Testing]))
	}
	return nil
}
