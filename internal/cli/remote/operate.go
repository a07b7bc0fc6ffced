package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

func triggerCommand(env *command.Env) *cobra.Command {
	const one = "E/triggers/{workflow}/{trigger}"
	return command.Parent("trigger", "List the deployed triggers, pause a schedule, and listen to one", command.GroupContent, buildVerbs(env,
		verb{use: "list [agent/env]", about: "List the triggers of the current version", route: "GET E/triggers", columns: "workflow id type status detail|reason|url|nextAt heardIn"},
		verb{use: "deliveries <agent/env> <workflow> <trigger>", about: "List what became of a webhook's last requests", route: "GET " + one + "/deliveries",
			columns: "at outcome status event detail|reason|sessionId"},
		verb{use: "listen <agent/env> <workflow> <trigger>", about: "Send its next firing within 10 minutes to the draft", route: "POST " + one + "/listen"},
		verb{use: "unlisten <agent/env> <workflow> <trigger>", about: "Close the listen window", route: "DELETE " + one + "/listen", success: "Closed the window of {workflow}/{id}."},
		verb{use: "run <agent/env> <workflow> <trigger>", about: "Fire a schedule now", route: "POST " + one + "/run", success: "Started the session {sessionId}."},
		verb{use: "pause <agent/env> <workflow> <trigger>", about: "Turn a schedule off", route: "POST " + one + "/pause", success: "The schedule {workflow}/{id} is paused."},
		verb{use: "resume <agent/env> <workflow> <trigger>", about: "Turn a schedule on, as a fork's must be before it fires", route: "POST " + one + "/resume",
			success: "The schedule {workflow}/{id} is on. It fires next at {nextAt}."},
		verb{use: "rotate <agent/env> <workflow> <trigger>", about: "Print a webhook's new URL, and end the old one", route: "POST " + one + "/rotate", success: "{url}"},
	)...)
}

func evaluationCommand(env *command.Env) *cobra.Command {
	return command.Parent("evaluation", "Run a draft's cases on the server", command.GroupContent, buildVerbs(env,
		verb{use: "run <agent/env> <workflow> [filter]", about: "Run a workflow's cases, and keep the results", route: "POST E/evaluations", run: func(r *runner) error {
			r.path += "?wait=true"
			return showEvaluation(r)
		}},
		verb{use: "list [agent/env]", about: "List the evaluations, newest first", route: "GET E/evaluations", limit: 50, columns: "id workflow status passed failed actor createdAt"},
		verb{use: "show <agent/env> <id>", about: "Show an evaluation's results", route: "GET E/evaluations/{id}", run: showEvaluation},
		verb{use: "delete <agent/env> <id>", about: "Stop and delete an evaluation", route: "DELETE E/evaluations/{id}", success: "Deleted the evaluation {id}."},
	)...)
}

func showEvaluation(r *runner) error {
	var answer map[string]any
	var e struct {
		Status, Reason string
		Results        []archmax.CaseResult
	}
	if err := r.send(&answer); err != nil {
		return err
	}
	if err := value.Unmarshal(value.JSON(answer), &e); err != nil {
		return err
	}
	if !r.asJSON(answer) {
		for _, result := range e.Results {
			r.Out.Paragraph(term.Row{term.Bold(fmt.Sprintf("%-9s", result.Verdict.Status))}, term.Plain(strings.Join(append([]string{result.ID}, result.Verdict.Failures...), "\n")))
		}
		r.Out.Line(term.Plain(r.fill("The evaluation {id} is {status}: {passed} passed, {failed} failed.", answer)))
	}
	switch {
	case e.Reason != "":
		return errors.New(e.Reason)
	case e.Status == "failed":
		return command.ErrReported
	}
	return nil
}

func spendCommand(env *command.Env) *cobra.Command {
	options := []option{
		{"by", "by", textOption, "The `key` to sum by: day, workflow (the default), model, agent, project or tenant"},
		{"from", "from", textOption, "The first `day`, in UTC, such as 2026-01-01"}, {"to", "to", textOption, "The last `day`"},
	}
	return command.Parent("spend", "See and cap what models cost", command.GroupContent, buildVerbs(env,
		verb{use: "report [agent/env]", about: "Sum up an environment's spend", route: "GET E/spend", options: options, run: showSpend},
		verb{use: "total", about: "Sum up that of all the agents that you can open", route: "GET /spend", options: options, run: showSpend},
		verb{use: "caps [agent/env]", about: "List the caps", route: "GET E/spend-caps", columns: "workflow usd period per"},
		verb{use: "cap <agent/env> <workflow> <usd> <period>", about: "Cap a workflow's spend in each day, month or session", route: "PUT E/spend-caps/{workflow}",
			example: "archmax spend cap billing/main invoices 20 day", success: "{workflow} may spend ${usd} a {period}.",
			options: []option{{"per", "per", textOption, "With tenant as its `scope`, each tenant may spend this much"}}, run: func(r *runner) error {
				if r.flagText("per") != "" {
					r.success = "In {workflow}, each {per} may spend ${usd} a {period}."
				}
				usd, err := strconv.ParseFloat(strings.TrimPrefix(r.args["usd"], "$"), 64)
				if r.body["usd"] = usd; err != nil || math.IsNaN(usd) || math.IsInf(usd, 0) {
					return command.Usagef("<usd> is a number such as 12.50")
				}
				return r.call()
			}},
		verb{use: "uncap <agent/env> <workflow>", about: "Remove a workflow's cap", route: "DELETE E/spend-caps/{workflow}", success: "{workflow} has no cap.",
			options: []option{{"per", "", textOption, "With tenant as its `scope`, the cap for each tenant"}}, run: func(r *runner) error {
				if per := r.flagText("per"); per != "" {
					r.path, r.success = r.path+"?per="+url.QueryEscape(per), "{workflow} has no cap for each tenant."
				}
				return r.call()
			}},
	)...)
}

func showSpend(r *runner) error {
	var report struct {
		TotalUSD json.Number      `json:"totalUsd"`
		Items    []map[string]any `json:"items"`
	}
	if err := r.send(&report); err != nil || r.asJSON(report) {
		return err
	}
	r.table(report.Items, strings.Fields("key usd calls inputTokens outputTokens estimatedCalls unratedCalls"))
	r.Out.Line(term.Bold("$" + report.TotalUSD.String() + " in all"))
	return nil
}
