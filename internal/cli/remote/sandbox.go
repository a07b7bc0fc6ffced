package remote

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/machines"
)

func sandboxCommand(env *command.Env) *cobra.Command {
	const snapshot, machine = "/snapshots/{snapshot}", "/machines/{machine}"
	verbs := []verb{
		{use: "bake <kit>", about: "Bake a snapshot, showing its progress and log", route: "POST /snapshots", run: bake,
			options: []option{{"no-wait", "", switchOption, "Print the snapshot's id once the bake has begun"}}},
		{use: "image <kit> <file>", about: "Upload a root file system's tar, or the output of docker save, to bake from", route: "PUT /image", success: "Stored the image. Bake it next.", run: upload},
		{use: "snapshots <kit>", about: "List the snapshots, newest first", route: "GET /snapshots", limit: 20, columns: "id status current stale createdAt actor"},
		{use: "snapshot <kit> <snapshot>", about: "Describe one", route: "GET " + snapshot},
		{use: "log <kit> <snapshot>", about: "Print a bake's log, following it to its end", route: "GET " + snapshot + "/events", run: func(r *runner) error { return r.followBake(r.path) }},
		{use: "restore <kit> <snapshot>", about: "Make a snapshot the current one", route: "POST " + snapshot + "/restore", success: "Machines now start from {id}."},
		{use: "discard <kit> <snapshot>", about: "Delete a snapshot, or stop its bake", route: "DELETE " + snapshot, success: "Deleted {snapshot}."},

		{use: "start <kit>", about: "Start a machine, and print its id", route: "POST /machines", success: "{id}",
			options: []option{{"link", "link", textOption, "Give it the variables of this `agent/env`'s link too"}}},
		{use: "machines <kit>", about: "List the machines that were started by hand", route: "GET /machines", columns: "id snapshot link actor createdAt"},
		{use: "exec <kit> <machine> <command>", about: "Run a shell line there, and exit with its code", route: "POST " + machine + "/exec", run: execute,
			options: []option{{"cwd", "cwd", textOption, "The `folder` to run in"}, {"timeout-ms", "timeoutMs", numberOption, "End it after this `number` of milliseconds (default: 120000)"}},
			example: `archmax sandbox exec tools "$(archmax sandbox start tools)" 'jq --version'`},
		{use: "get <kit> <machine> <path>", about: "Print one of its files, by its path from /", route: "GET " + machine + "/files/{path}", options: []option{outputOption}, run: fromRoot(download)},
		{use: "put <kit> <machine> <path> <file>", about: "Copy a local file, or with - standard input, to a path from /", route: "PUT " + machine + "/files/{path}", success: "Wrote /{path}.", run: fromRoot(upload)},
		{use: "stop <kit> <machine>", about: "Stop it, and discard what it wrote", route: "DELETE " + machine, success: "Stopped {machine}."},
	}
	for i, v := range verbs {
		verbs[i].route, verbs[i].routeOfEnvironment = strings.Replace(v.route, " ", " /kits/{kit}", 1), strings.Replace(v.route, " ", " E/terminal", 1)
	}
	cmd := command.Parent("sandbox", "Bake snapshots, and run commands on Linux machines", command.GroupContent, buildVerbs(env, append(verbs,
		verb{use: "terminal [agent/env]", about: "Show the sandbox that an environment's sessions get", route: "GET E/terminal", run: showTerminal},
		verb{use: "set <agent/env>", about: "Replace an environment's own sandbox settings", route: "PUT E/terminal", options: append(sandboxOptions(setVariable.flag), yesOption), run: showTerminal},
		verb{use: "unset <agent/env>", about: "Remove them, with their snapshots", route: "DELETE E/terminal", confirm: "Remove the terminal of {agent/env}, with its snapshots?", success: "Removed it."},
		verb{use: "support", about: "Tell what the server can do, with the runtimes and CLIs", route: "GET /sandbox", run: showSupport},
	)...)...)
	cmd.Long = cmd.Short + ". In place of a kit, agent/env names that environment's own terminal."
	return cmd
}

// fromRoot takes a machine's path with or without its first slash.
func fromRoot(run func(*runner) error) func(*runner) error {
	return func(r *runner) error {
		r.path = strings.Replace(r.path, "/files//", "/files/", 1)
		r.args["path"] = strings.TrimPrefix(r.args["path"], "/")
		return run(r)
	}
}

func execute(r *runner) error {
	var result machines.CommandResult
	if err := r.send(&result); err != nil {
		return err
	}
	if !r.asJSON(result) {
		r.Out.Relay(result.Stdout)
		r.Err.Relay(result.Stderr)
	}
	if result.ExitCode != 0 {
		return command.ExitError(result.ExitCode)
	}
	return nil
}

func showTerminal(r *runner) (err error) {
	if r.method == http.MethodPut {
		if r.body, err = r.readSandbox(setVariable.flag); err != nil {
			return err
		}
	}
	var t machines.Terminal
	if err := r.send(&t); err != nil || r.asJSON(t) {
		return err
	}
	switch {
	case t.Locked:
		r.Out.Line(term.Bold(r.target.String()), term.Plain(" is governed by the kit "+t.Kit+", so its own settings are locked."))
		r.showSandbox(t.Sandbox, "")
	case t.Enabled:
		r.Out.Line(term.Bold(r.target.String()), term.Plain(" has a terminal of its own."))
		r.showSandbox(t.Sandbox, r.target.String())
	default:
		r.Out.Line(term.Bold(r.target.String()), term.Plain(" has no sandbox."))
	}
	return nil
}

// showSandbox prints a sandbox's settings. If they are not baked yet and name is not empty, it suggests baking them.
func (r *runner) showSandbox(s kits.Sandbox, name string) {
	r.fact("sandbox", cmp.Or(s.Image, s.Runtime, "an uploaded image")+", network "+s.Network)
	r.fact("CLIs", strings.Join(s.CLIs, ", "))
	r.fact("init", term.Shorten(s.InitScript, widestCell))
	r.fact("bake has", strings.Join(slices.Sorted(maps.Keys(s.Variables)), ", "))
	if s.Snapshot != nil {
		r.fact("snapshot", fmt.Sprintf("%s, %s", s.Snapshot.ID, humanize.IBytes(uint64(s.Snapshot.Size))))
	}
	if name != "" && (s.Snapshot == nil || s.Snapshot.Stale) {
		r.Err.Suggest("These settings are not baked yet", term.Program()+" sandbox bake "+term.ShellQuote(name))
	}
}

func showSupport(r *runner) error {
	var s machines.SandboxSupport
	if err := r.send(&s); err != nil || r.asJSON(s) {
		return err
	}
	r.Out.Paragraph(nil, term.Plain(s.String()))
	r.Out.Heading("Runtimes")
	for _, preset := range s.Runtimes {
		r.fact(preset.Name, preset.Description)
	}
	r.Out.Heading("CLIs")
	for _, cli := range s.CLIs {
		r.fact(cli.Name, cli.Description)
	}
	return nil
}
