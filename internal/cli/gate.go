package cli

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
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/runner/rehearsal"
)

var overriding = option{"override", "override", aText, "An administrator's `reason` for passing the gate whatever it says"}

func (a *app) gateCommand() *cobra.Command {
	const one = "E/checks/{candidate}"
	from := option{"from", "from", aText, "The descendant `env` whose current version it is, in place of the draft"}
	draft := option{"draft", "draft", aSwitch, "With --from, take that environment's draft"}
	commit := option{"commit", "commit", aText, "With --from, take its earlier version with this `id`"}
	return family("gate", "See what a release may newly do, check it, and approve it", groupContent, a.verbs(
		verb{use: "show [agent/env]", about: "Tell what a release must pass", route: "GET E/gate"},
		verb{use: "set <agent/env> <mode>", about: "Set it to report or enforce", route: "PUT E/gate", says: "The gate of {agent/env} is set to {mode}: {checks}.", options: []option{
			{"checks", "checks", aList, "A `list` of validation, invariants, cases, rehearsal and approval (default: those that call no model)"},
			{"sessions", "rehearsalSessions", aNumber, "The `number` of production sessions that a rehearsal takes (default: 20)"},
		}, example: "archmax gate set billing/main enforce --checks validation,invariants,cases,approval"},
		verb{use: "preview [agent/env]", about: "Show the draft's permission diff and checks", route: "GET E/publish", run: review},
		verb{use: "propose [agent/env]", about: "Store the draft, or a descendant's content, as a candidate", route: "POST E/checks", options: []option{from, draft, commit}, run: review},
		verb{use: "withheld [agent/env]", about: "Tell which gates keep tools from its sessions, and how to ask for approval", route: "GET E/gate/withheld", run: showWithheld},
		verb{use: "check [agent/env]", about: "Propose, run the checks that call the model, and exit 1 unless all pass", route: "POST " + one + "/run", run: runChecks,
			options: []option{from, {"candidate", "", aText, "The `id` of one that is stored already"}, {"run", "", aList, "A `list` of cases and rehearsal (default: the gate's)"}},
			example: "archmax gate check billing/main --from staging --run rehearsal"},
		verb{use: "list [agent/env]", about: "List the candidates that wait", route: "GET E/checks", columns: "id way source authors createdAt outdated"},
		verb{use: "review <agent/env> <candidate>", about: "Show one's permission diff and checks", route: "GET " + one, run: review},
		verb{use: "approve <agent/env> <candidate>", about: "Approve its widening, as a second member", route: "POST " + one + "/approve", says: "Approved {id}."},
		verb{use: "override <agent/env> <candidate> <reason>", about: "Let it through whatever its checks say", route: "POST " + one + "/override", says: "{id} may now be released."},
		verb{use: "withdraw <agent/env> <candidate>", about: "Delete it, with its results and approvals", route: "DELETE " + one, says: "Withdrew {candidate}."},
	)...)
}

func review(r *remote) error {
	var found platform.Review
	if err := r.send(&found); err != nil {
		return err
	}
	if !r.asJSON(found) {
		r.showReview(found, r.target.String())
	}
	return nil
}

func showWithheld(r *remote) error {
	var found db.Page[platform.Withholding]
	if err := r.send(&found); err != nil || r.asJSON(found) {
		return err
	}
	for _, w := range found.Items {
		r.out.hang(row{yellow("◆ "), plain(fmt.Sprintf("%-9s", w.Content))}, plain(w.Reason))
	}
	if len(found.Items) == 0 {
		r.out.line(plain("No gate withholds anything from " + r.target.String() + "."))
	}
	return nil
}

func runChecks(r *remote) error {
	all := r.target.Path() + "/checks"
	found := platform.Review{CandidateSummary: platform.CandidateSummary{ID: r.text("candidate")}}
	if found.ID == "" {
		if err := r.client.Call(r.ctx, http.MethodPost, all, r.body, &found); err != nil {
			return err
		}
	}
	chosen, _ := r.cmd.Flags().GetStringSlice("run")
	if err := r.client.Call(r.ctx, http.MethodPost, all+"/"+url.PathEscape(found.ID)+"/run?wait=true", platform.CheckRun{Checks: chosen}, &found); err != nil {
		return err
	}
	if !r.asJSON(found) {
		r.showReview(found, r.target.String())
	}
	if !found.Passes || slices.ContainsFunc(found.Checks, func(c platform.CheckResult) bool { return c.Status == "failed" && slices.Contains(chosen, c.Name) }) {
		return errReported
	}
	return nil
}

var checkMarks = map[string]span{"passed": green("✔ "), "failed": red("✖ "), "running": cyan("● "), "pending": yellow("◆ "), "skipped": dim("- ")}

// showReview takes the agent/env that the candidate would go into.
func (r *remote) showReview(review platform.Review, target string) {
	r.showDiff(review.Permissions)
	for _, session := range review.Rehearsal {
		if !session.Same() {
			r.showRehearsed(session)
		}
	}
	r.out.heading("Checks")
	for _, check := range review.Checks {
		note := map[bool]string{false: "not asked by the gate"}[check.Required]
		r.out.hang(row{checkMarks[check.Status], plain(fmt.Sprintf("%-12s", check.Name))}, plain(check.Detail), aside(note))
	}
	if review.Override != nil {
		r.out.hang(row{yellow("! ")}, plain(review.Override.By+" has overridden the gate: "+review.Override.Reason))
	}
	if review.Outdated != "" {
		r.out.hang(row{red("✖ ")}, plain("This candidate is outdated. "+review.Outdated))
	} else if pending := review.Checks[len(review.Checks)-1]; review.Gate.Enforced() && pending.Status == "pending" && !review.Commit.IsZero() {
		offer(r.err, "A second member approves it with", program()+" gate approve "+shellQuote(target)+" "+review.ID)
	}
}

func (r *remote) showRehearsed(s rehearsal.Rehearsed) {
	r.out.heading(oneLine(s.SessionID + " of " + s.Workflow))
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
			r.out.hang(row{dim(fmt.Sprintf("  %-9swas ", facet))}, plain(show(s.Old)))
			r.out.hang(row{dim(fmt.Sprintf("  %-9snow ", ""))}, yellow(show(s.New)))
		}
	}
	for _, divergence := range s.Divergences {
		r.out.hang(row{red("  ✖ ")}, plain(divergence))
	}
}

// offerReview follows a gate's refusal.
func (r *remote) offerReview(err error) error {
	held, ok := errors.AsType[*problem.Problem](err)
	if !ok || held.Candidate == "" {
		return err
	}
	r.err.hang(row{red("✖ ")}, plain(held.Detail))
	offer(r.err, "See all of it", program()+" gate review "+shellQuote(cmp.Or(held.Gate, r.target.String()))+" "+held.Candidate)
	return errReported
}
