package remote

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/publishing"
)

var commitOption = option{"commit", "commit", textOption, "A version's `commit`, in place of the draft"}

const released = "{environment} is at {commit}, its version {number}."

func envCommand(env *command.Env) *cobra.Command {
	described := option{"description", "description", textOption, "The `text` that the history shows"}
	force := option{"force", "", switchOption, "Overwrite a file that has changed on both sides"}
	cmd := command.Parent("env", "Fork environments, and pull, push, publish and promote their content", command.GroupContent, append(buildVerbs(env,
		verb{use: "list <agent>", about: "List an agent's environments", route: "GET /agents/{agent}/environments", columns: "name branch parent status commit pendingChanges"},
		verb{use: "create <agent/env>", about: "Create an empty environment, or fork one", route: "POST /agents/{agent}/environments", options: []option{
			{"parent", "parent", textOption, "The `env` to fork, inherit from and promote into"},
			{"branch", "branch", textOption, "Its branch's `name` (default: the environment's, as a slug)"},
			{"from", "fromEnvironmentId", textOption, "The `env` to copy, if not the parent"},
			{"commit", "fromCommit", textOption, "An earlier `commit` of that one to start at"},
		}, example: "archmax env create billing/staging --parent main", success: "Created {agent}/{name} on the branch {branch}. It is {status}.", run: createEnvironment},
		verb{use: "show [agent/env]", about: "Describe an environment", route: "GET E"},
		totalsVerb(),
		verb{use: "edit [agent/env]", about: "Change its name, branch or parent", route: "PATCH E", options: []option{
			{"name", "name", textOption, "Its new `name`"}, {"branch", "branch", textOption, "The `name` of the branch to start the draft again from"},
			{"parent", "parent", textOption, "The `env` to inherit from and promote into"}, {"no-parent", "parent", clearOption, "Leave it without a parent"}, overrideOption, forceOption,
		}},
		verb{use: "delete <agent/env>", about: "Delete an environment", route: "DELETE E",
			confirm: "Delete {agent/env}, with its draft, versions, credentials and Storage, for good?", success: "Deleted {agent/env}."},
		verb{use: "pull [agent/env] [dir]", about: "Bring the draft's changes into a folder", route: "GET E/files", options: []option{force},
			example: "archmax env pull billing/staging billing", run: pull},
		verb{use: "push [agent/env] [dir]", about: "Save a folder's changes in the draft", route: "POST E/files", run: push,
			options: []option{force, {"prune", "", switchOption, "Make the draft equal to the folder: overwrite what differs, and delete what the folder lacks"}}},
		verb{use: "status [agent/env]", about: "List the pending changes, and what a folder has not pushed", route: "GET E/changes", run: envStatus},
		verb{use: "diff [agent/env]", about: "Show the pending changes, or what a version changed", route: "GET E/versions/{commit}",
			options: []option{{"commit", "", textOption, commitOption.about}}, run: diff},
		verb{use: "validate [agent/env]", about: "Check every workflow", route: "GET E/validation", options: []option{commitOption}, run: validate},
		verb{use: "publish [agent/env]", about: "Commit the pending changes as the current version", route: "POST E/publish", success: "Published. " + released,
			options: []option{described, overrideOption, forceOption, {"revision", "revision", numberOption, "Refuse if the draft is no longer at this `number` from status"},
				{"if-changed", "", switchOption, "Succeed without a new version if nothing is pending"}, rolloutOptions[0], rolloutOptions[1]}, run: publish},
		verb{use: "discard [agent/env]", about: "Return the draft to the current version", route: "POST E/discard",
			confirm: "Drop the pending changes of {agent/env}, for good?", success: "Discarded the pending changes of {agent/env}."},
		verb{use: "versions [agent/env]", about: "List the versions, newest first", route: "GET E/versions", limit: 50, columns: "commit current kind source author createdAt description"},
		verb{use: "restore <agent/env> <commit>", about: "Make a new version with an earlier one's content", route: "POST E/restore", options: []option{described, forceOption}, success: "Restored. " + released},
		verb{use: "preview [agent/env]", about: "Show what a promote would do", route: "GET E/promote", options: []option{{"diff", "diff", switchOption, "Show the changed lines"}}, run: preview},
		verb{use: "promote [agent/env]", about: "Replace the parent's content with this environment's", route: "POST E/promote", success: "Promoted. " + released,
			options: []option{described, overrideOption, forceOption, {"yes", "", switchOption, "Do not ask, even in a terminal"}, rolloutOptions[0], rolloutOptions[1]}, run: promote},
		verb{use: "undo [agent/env]", about: "Restore what the parent had before this environment's promote", route: "POST E/promote/undo", options: []option{forceOption}, success: "Undone. " + released},
	), editorVerbs(env)...)...)
	cmd.Long = cmd.Short + ". An environment is named as agent/env, and an agent alone means its main. In a folder that pull has filled, the name may be left out."
	return cmd
}

func createEnvironment(r *runner) error {
	agent, name, _ := strings.Cut(r.args[environmentArgument], "/")
	if agent == "" || name == "" {
		return command.Usagef("give the new environment as agent/env, such as billing/staging")
	}
	r.args["agent"], r.body["name"], r.path = agent, name, "/agents/"+url.PathEscape(agent)+"/environments"
	var created map[string]any
	if err := r.send(&created); err != nil {
		return err
	}
	if r.show(created); created["status"] == "failed" {
		return errors.New(cell(created, "reason"))
	}
	return nil
}

func diff(r *runner) error {
	path := r.target.Path() + "/changes"
	if commit := r.flagText("commit"); commit != "" {
		path = r.path + url.PathEscape(commit)
	}
	var answer struct{ Items, Changes []versions.Change }
	if err := r.client.Call(r.ctx, http.MethodGet, path+"?diff=true", nil, &answer); err != nil {
		return err
	}
	if changes := append(append([]versions.Change{}, answer.Items...), answer.Changes...); !r.asJSON(map[string]any{"items": changes}) {
		r.showDiffs(changes)
	}
	return nil
}

func validate(r *runner) error {
	var v content.Validation
	if err := r.send(&v); err != nil {
		return err
	}
	return r.showValidation(v, v)
}

func preview(r *runner) error {
	var p publishing.Preview
	if err := r.send(&p); err != nil {
		return err
	}
	if !r.asJSON(p) {
		r.showPreview(p)
	}
	if len(p.Blockers)+len(p.Breaks) > 0 || p.Review.Blocked {
		return command.ErrReported
	}
	return nil
}

func (r *runner) showPreview(p publishing.Preview) {
	r.Out.Line(term.Bold(fmt.Sprintf("%s → %s: %d file(s) change", r.target.Environment, p.Parent, len(p.Changes))))
	if r.showChanges(p.Changes); r.body["diff"] == true {
		r.showDiffs(p.Changes)
	}
	for _, c := range p.Connections {
		r.Out.Line(term.Dim(fmt.Sprintf("  %-10s", c.Change)), term.Plain("the connection "+c.Slug))
	}
	r.showReview(p.Review, r.target.Agent+"/"+p.Parent)
	r.showWarnings(p.Warnings)
	for _, folder := range p.MissingStorage {
		r.Warn(p.Parent + " lacks the Storage folder " + folder + ", and Storage is not promoted.")
	}
	for _, m := range p.MissingMountConnections {
		r.Warn(p.Parent + " lacks the connection " + m.Connection + ", which the mount " + m.Mount + " needs.")
	}
	if len(p.Breaks) > 0 {
		r.Err.Paragraph(term.Row{term.Red("✖ ")}, term.Plain("It would break workflows that work now, so it needs --force."))
		view.Findings(r.Err, p.Breaks)
	}
	for _, blocker := range p.Blockers {
		r.Err.Paragraph(term.Row{term.Red("✖ ")}, term.Plain(blocker.Message))
	}
}

// promote shows a preview, and then promotes exactly what it showed. It fails if either side has changed in between.
func promote(r *runner) error {
	if err := r.addRollout(); err != nil {
		return err
	}
	var p publishing.Preview
	if err := r.client.Call(r.ctx, http.MethodGet, r.path, nil, &p); err != nil {
		return err
	}
	if !r.flagIsOn("json") {
		if r.showPreview(p); len(p.Blockers) > 0 || len(p.Breaks) > 0 && !r.flagIsOn("force") {
			return command.ErrReported
		}
		if command.Interactive() && !r.flagIsOn("yes") {
			if err := r.Confirm(r.ctx, "Promote into "+p.Parent+"?"); err != nil {
				return err
			}
		}
	}
	r.body["from"], r.body["onto"] = p.From, p.Onto
	r.target.Environment = p.Parent // whose gate it is
	return r.call()
}
