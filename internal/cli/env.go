package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/content/versions"
)

var atVersion = option{"commit", "commit", aText, "A version's `commit`, in place of the draft"}

func (a *app) envCommand() *cobra.Command {
	const released = "{environment} is at {commit}, its version {number}."
	described := option{"description", "description", aText, "The `text` that the history shows"}
	force := option{"force", "", aSwitch, "Overwrite a file that has changed on both sides"}
	cmd := family("env", "Fork environments, and pull, push, publish and promote their content", groupContent, append(a.verbs(
		verb{use: "list <agent>", about: "List an agent's environments", route: "GET /agents/{agent}/environments", columns: "name branch parent status commit pendingChanges"},
		verb{use: "create <agent/env>", about: "Create an empty environment, or fork one", route: "POST /agents/{agent}/environments", options: []option{
			{"parent", "parent", aText, "The `env` to fork, inherit from and promote into"},
			{"branch", "branch", aText, "Its branch's `name` (default: the environment's, as a slug)"},
			{"from", "fromEnvironmentId", aText, "The `env` to copy, if not the parent"},
			{"commit", "fromCommit", aText, "An earlier `commit` of that one to start at"},
		}, example: "archmax env create billing/staging --parent main", says: "Created {agent}/{name} on the branch {branch}. It is {status}.", run: createEnvironment},
		verb{use: "show [agent/env]", about: "Describe an environment", route: "GET E"},
		verb{use: "edit [agent/env]", about: "Change its name, branch or parent", route: "PATCH E", options: []option{
			{"name", "name", aText, "Its new `name`"}, {"branch", "branch", aText, "The `name` of the branch to start the draft again from"},
			{"parent", "parent", aText, "The `env` to inherit from and promote into"}, {"no-parent", "parent", aNull, "Leave it without a parent"}, overriding, forcing,
		}},
		verb{use: "delete <agent/env>", about: "Delete an environment", route: "DELETE E",
			confirm: "Delete {agent/env}, with its draft, versions, credentials and Storage, for good?", says: "Deleted {agent/env}."},
		verb{use: "pull [agent/env] [dir]", about: "Bring the draft's changes into a folder", route: "GET E/files", options: []option{force},
			example: "archmax env pull billing/staging billing", run: pull},
		verb{use: "push [agent/env] [dir]", about: "Save a folder's changes in the draft", route: "POST E/files", options: []option{force}, run: push},
		verb{use: "status [agent/env]", about: "List the pending changes, and what a folder has not pushed", route: "GET E/changes", run: envStatus},
		verb{use: "diff [agent/env]", about: "Show the pending changes, or what a version changed", route: "GET E/versions/{commit}",
			options: []option{{"commit", "", aText, atVersion.about}}, run: diff},
		verb{use: "validate [agent/env]", about: "Check every workflow", route: "GET E/validation", options: []option{atVersion}, run: validateRemote},
		verb{use: "publish [agent/env]", about: "Commit the pending changes as the current version", route: "POST E/publish", says: "Published. " + released,
			options: []option{described, overriding, forcing, {"revision", "revision", aNumber, "Refuse if the draft is no longer at this `number` from status"}}, run: publish},
		verb{use: "discard [agent/env]", about: "Return the draft to the current version", route: "POST E/discard",
			confirm: "Drop the pending changes of {agent/env}, for good?", says: "Discarded the pending changes of {agent/env}."},
		verb{use: "versions [agent/env]", about: "List the versions, newest first", route: "GET E/versions", newest: 50, columns: "commit current kind source author createdAt description"},
		verb{use: "restore <agent/env> <commit>", about: "Make a new version with an earlier one's content", route: "POST E/restore", options: []option{described, forcing}, says: "Restored. " + released},
		verb{use: "preview [agent/env]", about: "Show what a promote would do", route: "GET E/promote", options: []option{{"diff", "diff", aSwitch, "Show the changed lines"}}, run: preview},
		verb{use: "promote [agent/env]", about: "Replace the parent's content with this environment's", route: "POST E/promote", says: "Promoted. " + released,
			options: []option{described, overriding, forcing, {"yes", "", aSwitch, "Do not ask, even in a terminal"}}, run: promote},
		verb{use: "undo [agent/env]", about: "Restore what the parent had before this environment's promote", route: "POST E/promote/undo", options: []option{forcing}, says: "Undone. " + released},
	), a.editorVerbs()...)...)
	cmd.Long = cmd.Short + ". An environment is named as agent/env, and an agent alone means its main. In a folder that pull has filled, the name may be left out."
	return cmd
}

func createEnvironment(r *remote) error {
	agent, name, _ := strings.Cut(r.args[environmentArgument], "/")
	if agent == "" || name == "" {
		return usagef("give the new environment as agent/env, such as billing/staging")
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

func diff(r *remote) error {
	path := r.target.Path() + "/changes"
	if commit := r.text("commit"); commit != "" {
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

func validateRemote(r *remote) error {
	var v platform.Validation
	if err := r.send(&v); err != nil {
		return err
	}
	return r.showValidation(v, v)
}

func preview(r *remote) error {
	var p platform.Preview
	if err := r.send(&p); err != nil {
		return err
	}
	if !r.asJSON(p) {
		r.showPreview(p)
	}
	if len(p.Blockers)+len(p.Breaks) > 0 || p.Review.Blocked {
		return errReported
	}
	return nil
}

func (r *remote) showPreview(p platform.Preview) {
	r.out.line(bold(fmt.Sprintf("%s → %s: %d file(s) change", r.target.Environment, p.Parent, len(p.Changes))))
	if r.showChanges(p.Changes); r.body["diff"] == true {
		r.showDiffs(p.Changes)
	}
	for _, c := range p.Connections {
		r.out.line(dim(fmt.Sprintf("  %-10s", c.Change)), plain("the connection "+c.Slug))
	}
	r.showReview(p.Review, r.target.Agent+"/"+p.Parent)
	r.showWarnings(p.Warnings)
	for _, folder := range p.MissingStorage {
		r.warn(p.Parent + " lacks the Storage folder " + folder + ", and Storage is not promoted.")
	}
	for _, m := range p.MissingMountConnections {
		r.warn(p.Parent + " lacks the connection " + m.Connection + ", which the mount " + m.Mount + " needs.")
	}
	if len(p.Breaks) > 0 {
		r.err.hang(row{red("✖ ")}, plain("It would break workflows that work now, so it needs --force."))
		r.showFindings(p.Breaks)
	}
	for _, blocker := range p.Blockers {
		r.err.hang(row{red("✖ ")}, plain(blocker.Message))
	}
}

// promote does what its preview showed, or nothing.
func promote(r *remote) error {
	var p platform.Preview
	if err := r.client.Call(r.ctx, http.MethodGet, r.path, nil, &p); err != nil {
		return err
	}
	if !r.on("json") {
		if r.showPreview(p); len(p.Blockers) > 0 || len(p.Breaks) > 0 && !r.on("force") {
			return errReported
		}
		if attended() && !r.on("yes") {
			if err := r.app.confirm(r.ctx, "Promote into "+p.Parent+"?"); err != nil {
				return err
			}
		}
	}
	r.body["from"], r.body["onto"] = p.From, p.Onto
	r.target.Environment = p.Parent // whose gate it is
	return r.call()
}
