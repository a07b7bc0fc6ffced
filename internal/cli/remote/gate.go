package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/rehearsal"
)

var overrideOption = option{"override", "override", textOption, "An administrator's `reason` for passing the gate whatever it says"}

func gateCommand(env *command.Env) *cobra.Command {
	const one = "E/checks/{candidate}"
	from := option{"from", "from", textOption, "The descendant `env` whose current version it is, in place of the draft"}
	draft := option{"draft", "draft", switchOption, "With --from, take that environment's draft"}
	commit := option{"commit", "commit", textOption, "With --from, take its earlier version with this `id`"}
	return command.Parent("gate", "See what a release may newly do, check it, and approve it", command.GroupContent, buildVerbs(env,
		verb{use: "show [agent/env]", about: "Tell what a release must pass", route: "GET E/gate"},
		verb{use: "set <agent/env> <mode>", about: "Set it to report or enforce", route: "PUT E/gate", success: "The gate of {agent/env} is set to {mode}: {checks}.", options: []option{
			{"checks", "checks", listOption, "A `list` of validation, invariants, cases, rehearsal and approval (default: those that call no model)"},
			{"sessions", "rehearsalSessions", numberOption, "The `number` of production sessions that a rehearsal takes (default: 20)"},
		}, example: "archmax gate set billing/main enforce --checks validation,invariants,cases,approval"},
		verb{use: "preview [agent/env]", about: "Show the draft's permission diff and checks", route: "GET E/publish", run: review},
		verb{use: "propose [agent/env]", about: "Store the draft, or a descendant's content, as a candidate", route: "POST E/checks", options: []option{from, draft, commit}, run: review},
		verb{use: "withheld [agent/env]", about: "Tell which gates keep tools from its sessions, and how to ask for approval", route: "GET E/gate/withheld", run: showWithheld},
		verb{use: "check [agent/env]", about: "Propose, run the checks that call the model, and exit 1 unless all pass", route: "POST " + one + "/run", run: runChecks,
			options: []option{from, {"candidate", "", textOption, "The `id` of one that is stored already"}, {"run", "", listOption, "A `list` of cases and rehearsal (default: the gate's)"}},
			example: "archmax gate check billing/main --from staging --run rehearsal"},
		verb{use: "list [agent/env]", about: "List the candidates that wait", route: "GET E/checks", columns: "id way source authors createdAt outdated"},
		verb{use: "inbox", about: "List the releases that wait for your approval, in all agents", route: "GET /inbox/releases", columns: "agent environment id way authors createdAt"},
		verb{use: "review <agent/env> <candidate>", about: "Show one's permission diff and checks", route: "GET " + one, run: review},
		verb{use: "approve <agent/env> <candidate>", about: "Approve its widening, as a second member", route: "POST " + one + "/approve", success: "Approved {id}."},
		verb{use: "override <agent/env> <candidate> <reason>", about: "Let it through whatever its checks say", route: "POST " + one + "/override", success: "{id} may now be released."},
		verb{use: "withdraw <agent/env> <candidate>", about: "Delete it, with its results and approvals", route: "DELETE " + one, success: "Withdrew {candidate}."},
	)...)
}

func review(r *runner) error {
	var found gate.Review
	if err := r.send(&found); err != nil {
		return err
	}
	if !r.asJSON(found) {
		r.showReview(found, r.target.String())
	}
	return nil
}

func showWithheld(r *runner) error {
	var found db.Page[gate.Withholding]
	if err := r.send(&found); err != nil || r.asJSON(found) {
		return err
	}
	for _, w := range found.Items {
		r.Out.Paragraph(term.Row{term.Yellow("◆ "), term.Plain(fmt.Sprintf("%-9s", w.Content))}, term.Plain(w.Reason))
	}
	if len(found.Items) == 0 {
		r.Out.Line(term.Plain("No gate withholds anything from " + r.target.String() + "."))
	}
	return nil
}

func runChecks(r *runner) error {
	all := r.target.Path() + "/checks"
	found := gate.Review{CandidateSummary: gate.CandidateSummary{ID: r.flagText("candidate")}}
	if found.ID == "" {
		if err := r.client.Call(r.ctx, http.MethodPost, all, r.body, &found); err != nil {
			return err
		}
	}
	chosen, _ := r.cmd.Flags().GetStringSlice("run")
	if err := r.client.Call(r.ctx, http.MethodPost, all+"/"+url.PathEscape(found.ID)+"/run?wait=true", gate.CheckRun{Checks: chosen}, &found); err != nil {
		return err
	}
	if !r.asJSON(found) {
		r.showReview(found, r.target.String())
	}
	if !found.Passes || slices.ContainsFunc(found.Checks, func(c gate.CheckResult) bool { return c.Status == "failed" && slices.Contains(chosen, c.Name) }) {
		return command.ErrReported
	}
	return nil
}

var checkMarks = map[string]term.Span{"passed": term.Green("✔ "), "failed": term.Red("✖ "), "running": term.Cyan("● "), "pending": term.Yellow("◆ "), "skipped": term.Dim("- ")}

// showReview prints a candidate's permission diff and checks. target is the agent/env that it would go into.
func (r *runner) showReview(review gate.Review, target string) {
	view.PermissionDiff(r.Out, review.Permissions)
	for _, session := range review.Rehearsal {
		if !session.Same() {
			r.showRehearsed(session)
		}
	}
	r.Out.Heading("Checks")
	for _, check := range review.Checks {
		note := map[bool]string{false: "not asked by the gate"}[check.Required]
		r.Out.Paragraph(term.Row{checkMarks[check.Status], term.Plain(fmt.Sprintf("%-12s", check.Name))}, term.Plain(check.Detail), term.Note(note))
	}
	if review.Override != nil {
		r.Out.Paragraph(term.Row{term.Yellow("! ")}, term.Plain(review.Override.By+" has overridden the gate: "+review.Override.Reason))
	}
	if review.Outdated != "" {
		r.Out.Paragraph(term.Row{term.Red("✖ ")}, term.Plain("This candidate is outdated. "+review.Outdated))
	} else if pending := review.Checks[len(review.Checks)-1]; review.Gate.Enforced() && pending.Status == "pending" && !review.Commit.IsZero() {
		r.Err.Suggest("A second member approves it with", term.Program()+" gate approve "+term.ShellQuote(target)+" "+review.ID)
	}
}

func (r *runner) showRehearsed(s rehearsal.Rehearsed) {
	r.Out.Heading(term.OneLine(s.SessionID + " of " + s.Workflow))
	facets := map[string]func(rehearsal.Side) string{
		"path":    func(side rehearsal.Side) string { return strings.Join(side.Path, " → ") },
		"outcome": func(side rehearsal.Side) string { return side.Outcome + " " + side.Reason },
		"returns": func(side rehearsal.Side) string { return string(value.JSON(side.Returns)) },
		"calls": func(side rehearsal.Side) string {
			var calls []string
			for _, call := range side.Calls {
				calls = append(calls, call.String())
			}
			return cmp.Or(strings.Join(calls, "\n"), "none")
		},
		"usage": func(side rehearsal.Side) string {
			return fmt.Sprintf("%d tokens in, %d out, $%.4f", side.Usage.InputTokens, side.Usage.OutputTokens, *cmp.Or(side.Usage.CostUSD, new(0.0)))
		},
	}
	for _, facet := range append(s.Differs, "usage") {
		if show, known := facets[facet]; known {
			r.Out.Paragraph(term.Row{term.Dim(fmt.Sprintf("  %-9swas ", facet))}, term.Plain(show(s.Old)))
			r.Out.Paragraph(term.Row{term.Dim(fmt.Sprintf("  %-9snow ", ""))}, term.Yellow(show(s.New)))
		}
	}
	for _, divergence := range s.Divergences {
		r.Out.Paragraph(term.Row{term.Red("  ✖ ")}, term.Plain(divergence))
	}
}

// suggestReview explains a gate's refusal, and prints the command that shows the details. It returns any other error as
// it is.
func (r *runner) suggestReview(err error) error {
	held, ok := errors.AsType[*problem.Problem](err)
	if !ok || held.Candidate == "" {
		return err
	}
	r.Err.Paragraph(term.Row{term.Red("✖ ")}, term.Plain(held.Detail))
	r.Err.Suggest("See all of it", term.Program()+" gate review "+term.ShellQuote(cmp.Or(held.Gate, r.target.String()))+" "+held.Candidate)
	return command.ErrReported
}
