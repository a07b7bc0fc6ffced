package remote

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/service/bulk"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/publishing"
)

var (
	filterOptions = []option{
		{"search", "q", textOption, "Only those that have all these `words`, such as ORD-1042"},
		{"from", "from", textOption, "Only those that opened on or after this `day` in UTC, or this RFC 3339 time"},
		{"to", "to", textOption, "Only those that opened on or before this `day`"},
		{"workflow", "workflow", textOption, "Only the workflow with this `slug`"}, {"mode", "mode", textOption, "Only this `mode`: testing or production"},
		{"status", "status", textOption, "Only this `status`, such as awaiting_decision"},
		{"outcome", "outcome", textOption, "Only this `outcome`: completed, rejected, failed or cancelled"},
		{"code", "code", textOption, "Only those that failed with this `code`"}, {"commit", "commit", textOption, "Only the version with this `commit`"},
		{"trigger", "trigger", textOption, "Only those that the trigger with this `id` opened"}, {"tenant", "tenant", textOption, "Only those of the tenant with this `id`"},
		{"flagged", "flagged", switchOption, "Only those that have a call with an unknown effect"},
		{"started-by", "startedBy", textOption, "Only those that the session with this `id` has started"},
	}
	rolloutOptions = []option{
		{"rollout", "", numberOption, "Open only this `percent` of new production sessions on the new version"},
		{"rollback", "", switchOption, "With --rollout, go back by itself if the new version clearly does worse"},
	}
)

// operatingVerbs are the session command's verbs for many sessions, and for learning from one.
func operatingVerbs() []verb {
	return []verb{
		{use: "all <agent/env> <action>", about: "Resume, cancel or delete all the sessions that the options find", route: "POST E/actions", run: actOnAll,
			example: "archmax session all billing/main resume --code turn-error --from 2026-03-02",
			options: append([]option{{"every", "all", switchOption, "Act on every session, without a filter"}}, filterOptions...), confirm: "Go on to {action} all the sessions that match?"},
		{use: "actions [agent/env]", about: "List the actions on many sessions", route: "GET E/actions", limit: 50, columns: "id action status total done skipped actor createdAt"},
		{use: "action <agent/env> <id>", about: "Tell how far one of them has come", route: "GET E/actions/{id}"},
		{use: "stats [agent/env]", about: "Sum up the sessions", route: "GET E/stats", run: showStats, options: []option{
			{"by", "by", textOption, "The `key` to sum by: day (the default), version, workflow or state"},
			{"from", "from", textOption, "The first `day`, in UTC"}, {"to", "to", textOption, "The last `day`"},
			{"mode", "mode", textOption, "The `mode`: production (the default) or testing"},
			{"workflow", "workflow", textOption, "Only the workflow with this `slug`"}, {"commit", "commit", textOption, "Only the version with this `commit`"},
		}},
		{use: "feedback <agent/env> <session> <score>", about: "Say how good a session was, from 0 to 1", route: "POST E/sessions/{session}/feedback",
			options: []option{{"comment", "comment", textOption, "A `text` that says why"}}, success: "Saved your feedback on {session}.", run: callWithNumber("score")},
		{use: "case <agent/env> <session> [id]", about: "Write a test case that repeats a session into the draft", route: "POST E/sessions/{session}/case",
			success: "Wrote {path} into the draft. It asserts what happened: correct it, and run archmax evaluation run {agent/env} {workflow} {id}"},
		{use: "retention [agent/env]", about: "Tell for how many days finished sessions are kept; 0 means for ever", route: "GET E/retention"},
		{use: "keep <agent/env> <days>", about: "Delete finished sessions after so many days, or with 0 never", route: "PUT E/retention", options: []option{yesOption}, run: callWithNumber("days")},
		{use: "erase <agent/env>", about: "Erase a tenant's sessions or the given ones, with the comments on their receipts", route: "POST E/erase", run: eraseSessions,
			options: []option{{"tenant", "tenant", textOption, "The tenant's `id`"}, {"session", "sessions", listOption, "A session's `id`; repeatable"}}, confirm: "Erase them, for good?"},
	}
}

// callWithNumber sends one of the verb's arguments as a number.
func callWithNumber(name string) func(*runner) error {
	return func(r *runner) error {
		var number float64
		if err := value.Unmarshal([]byte(r.args[name]), &number); err != nil {
			return command.Usagef("<%s> is a number", name)
		}
		r.body[name] = number
		return r.call()
	}
}

func actOnAll(r *runner) error {
	filter := maps.Clone(r.body)
	delete(filter, "action")
	delete(filter, "all")
	r.body, r.path = map[string]any{"action": r.args["action"], "all": r.flagIsOn("every"), "filter": filter}, r.path+"?wait=true"
	r.success = "Done for {done} of {total} sessions; {skipped} were skipped."
	return r.call()
}

func eraseSessions(r *runner) error {
	var erased bulk.Erased
	if err := r.send(&erased); err != nil || r.asJSON(erased) {
		return err
	}
	r.Out.Line(term.Plain(fmt.Sprintf("Erased %d session(s).", erased.Done)))
	if len(erased.Missing) > 0 {
		r.Warn("There was no session " + strings.Join(erased.Missing, ", ") + ".")
	}
	return nil
}

const figureColumns = "sessions completed waiting failed rejected cancelled blocked median p95 cost cached score"

func figureCells(f index.Figures) map[string]any {
	cells := map[string]any{"sessions": f.Sessions, "completed": f.Completed, "waiting": f.Waiting, "failed": f.Failed, "rejected": f.Rejected, "cancelled": f.Cancelled, "blocked": f.BlockedCalls}
	for name, milliseconds := range map[string]*int64{"median": f.MedianMS, "p95": f.P95MS} {
		if milliseconds != nil {
			cells[name] = time.Duration(*milliseconds) * time.Millisecond
		}
	}
	if f.CostPerSessionUSD != nil {
		cells["cost"] = fmt.Sprintf("$%.4f", *f.CostPerSessionUSD)
	}
	if f.CachedShare != nil {
		cells["cached"] = percent(*f.CachedShare)
	}
	if f.Score != nil {
		cells["score"] = fmt.Sprintf("%.2f of %d", *f.Score, f.Ratings)
	}
	for name, cell := range cells {
		cells[name] = fmt.Sprint(cell)
	}
	return cells
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func showStats(r *runner) error {
	var stats insights.Stats
	if err := r.send(&stats); err != nil || r.asJSON(stats) {
		return err
	}
	var rows []map[string]any
	for _, item := range stats.Items {
		cells := figureCells(item.Figures)
		if cells["key"] = strings.TrimPrefix(item.Workflow+"/"+item.Key, "/"); item.Version > 0 {
			cells["key"] = fmt.Sprintf("%d (%.7s)", item.Version, item.Key)
		}
		rows = append(rows, cells)
	}
	r.table(rows, strings.Fields("key "+figureColumns))
	return nil
}

// addRollout puts the options of a publish or a promote into its body.
func (r *runner) addRollout() error {
	share, _ := r.cmd.Flags().GetFloat64("rollout") // The verb has the flag.
	if r.cmd.Flags().Changed("rollout") {
		r.body["rollout"] = map[string]any{"percent": share, "rollback": r.flagIsOn("rollback")}
		r.success += fmt.Sprintf(" It gets %g%% of the new sessions: see archmax rollout show.", share)
	} else if r.flagIsOn("rollback") {
		return command.Usagef("--rollback needs --rollout")
	}
	return nil
}

func rolloutCommand(env *command.Env) *cobra.Command {
	return command.Parent("rollout", "Compare a new version with the one before, widen its share, or go back", command.GroupContent, buildVerbs(env,
		verb{use: "show [agent/env]", about: "Set the two versions side by side", route: "GET E/rollout", run: showRollout},
		verb{use: "set [agent/env]", about: "Change the new version's share; 100 ends the rollout", route: "PATCH E/rollout", run: showRollout, options: []option{
			{"percent", "percent", numberOption, "The `share` of new sessions, from 0 to 100"}, {"rollback", "rollback", switchOption, "Go back by itself if the new version clearly does worse"},
		}},
		verb{use: "back [agent/env]", about: "End the rollout, and restore the version before", route: "DELETE E/rollout", success: "Rolled back. " + released},
	)...)
}

func showRollout(r *runner) error {
	if r.method == http.MethodPatch && len(r.body) == 0 {
		return command.Usagef("give --percent or --rollback")
	}
	var rollout publishing.Rollout
	if err := r.send(&rollout); err != nil || r.asJSON(rollout) {
		return err
	}
	row := func(side publishing.RolloutSide, share int) map[string]any {
		cells := figureCells(side.Figures)
		cells["version"], cells["share"] = fmt.Sprint(side.Version), fmt.Sprint(share, "%")
		cells["bad"] = fmt.Sprintf("%s (%s to %s)", percent(side.BadShare), percent(side.Low), percent(side.High))
		return cells
	}
	r.table([]map[string]any{row(rollout.New, rollout.Percent), row(rollout.Old, 100-rollout.Percent)}, strings.Fields("version share bad sessions failed rejected median cost score"))
	verdicts := map[string]string{"undecided": "There is no clear difference so far.", "worse": "The new version clearly does worse.", "better": "The new version clearly does better."}
	if r.Out.Line(term.Bold(verdicts[rollout.Verdict])); rollout.Percent == 100 {
		r.Out.Line(term.Plain("The rollout has ended."))
	}
	return nil
}
