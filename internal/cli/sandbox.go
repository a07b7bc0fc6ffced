package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/platform"
)

func (a *app) sandboxCommand() *cobra.Command {
	const snapshot, machine = "/snapshots/{snapshot}", "/machines/{machine}"
	verbs := []verb{
		{use: "bake <kit>", about: "Bake a snapshot, showing its progress and log", route: "POST /snapshots", run: bake,
			options: []option{{"no-wait", "", aSwitch, "Print the snapshot's id once the bake has begun"}}},
		{use: "image <kit> <file>", about: "Upload a root file system's tar, or the output of docker save, to bake from", route: "PUT /image", says: "Stored the image. Bake it next.", run: upload},
		{use: "snapshots <kit>", about: "List the snapshots, newest first", route: "GET /snapshots", newest: 20, columns: "id status current stale createdAt actor"},
		{use: "snapshot <kit> <snapshot>", about: "Describe one", route: "GET " + snapshot},
		{use: "log <kit> <snapshot>", about: "Print a bake's log, following it to its end", route: "GET " + snapshot + "/events", run: func(r *remote) error { return r.followBake(r.path) }},
		{use: "restore <kit> <snapshot>", about: "Make a snapshot the current one", route: "POST " + snapshot + "/restore", says: "Machines now start from {id}."},
		{use: "discard <kit> <snapshot>", about: "Delete a snapshot, or stop its bake", route: "DELETE " + snapshot, says: "Deleted {snapshot}."},

		{use: "start <kit>", about: "Start a machine, and print its id", route: "POST /machines", says: "{id}",
			options: []option{{"link", "link", aText, "Give it the variables of this `agent/env`'s link too"}}},
		{use: "machines <kit>", about: "List the machines that were started by hand", route: "GET /machines", columns: "id snapshot link actor createdAt"},
		{use: "exec <kit> <machine> <command>", about: "Run a shell line there, and exit with its code", route: "POST " + machine + "/exec", run: execute,
			options: []option{{"cwd", "cwd", aText, "The `folder` to run in"}, {"timeout-ms", "timeoutMs", aNumber, "End it after this `number` of milliseconds (default: 120000)"}},
			example: `archmax sandbox exec tools "$(archmax sandbox start tools)" 'jq --version'`},
		{use: "get <kit> <machine> <path>", about: "Print one of its files, by its path from /", route: "GET " + machine + "/files/{path}", options: []option{toFile}, run: fromRoot(download)},
		{use: "put <kit> <machine> <path> <file>", about: "Copy a local file, or with - standard input, to a path from /", route: "PUT " + machine + "/files/{path}", says: "Wrote /{path}.", run: fromRoot(upload)},
		{use: "stop <kit> <machine>", about: "Stop it, and discard what it wrote", route: "DELETE " + machine, says: "Stopped {machine}."},
	}
	for i, v := range verbs {
		verbs[i].route, verbs[i].routeOfEnvironment = strings.Replace(v.route, " ", " /kits/{kit}", 1), strings.Replace(v.route, " ", " E/terminal", 1)
	}
	cmd := family("sandbox", "Bake snapshots, and run commands on Linux machines", groupContent, a.verbs(append(verbs,
		verb{use: "terminal [agent/env]", about: "Show the sandbox that an environment's sessions get", route: "GET E/terminal", run: showTerminal},
		verb{use: "set <agent/env>", about: "Replace an environment's own sandbox settings", route: "PUT E/terminal", options: append(sandboxOptions(setVariable.flag), confirming), run: showTerminal},
		verb{use: "unset <agent/env>", about: "Remove them, with their snapshots", route: "DELETE E/terminal", confirm: "Remove the terminal of {agent/env}, with its snapshots?", says: "Removed it."},
		verb{use: "support", about: "Tell what the server can do, with the runtimes and CLIs", route: "GET /sandbox", run: showSupport},
	)...)...)
	cmd.Long = cmd.Short + ". In place of a kit, agent/env names that environment's own terminal."
	return cmd
}

// fromRoot takes a machine's path with or without its first slash.
func fromRoot(run func(*remote) error) func(*remote) error {
	return func(r *remote) error {
		r.path = strings.Replace(r.path, "/files//", "/files/", 1)
		r.args["path"] = strings.TrimPrefix(r.args["path"], "/")
		return run(r)
	}
}

func execute(r *remote) error {
	var result platform.CommandResult
	if err := r.send(&result); err != nil {
		return err
	}
	if !r.asJSON(result) {
		r.out.relay(result.Stdout)
		r.err.relay(result.Stderr)
	}
	if result.ExitCode != 0 {
		return exitStatus(result.ExitCode)
	}
	return nil
}

// relay gives a terminal only harmless text, and anything else the text as it is.
func (s *screen) relay(text string) {
	if s.terminal {
		text = harmless(text)
	}
	s.write(text)
}

func showTerminal(r *remote) (err error) {
	if r.method == http.MethodPut {
		if r.body, err = r.readSandbox(setVariable.flag); err != nil {
			return err
		}
	}
	var t platform.Terminal
	if err := r.send(&t); err != nil || r.asJSON(t) {
		return err
	}
	switch {
	case t.Locked:
		r.out.line(bold(r.target.String()), plain(" is governed by the kit "+t.Kit+", so its own settings are locked."))
		r.showSandbox(t.Sandbox, "")
	case t.Enabled:
		r.out.line(bold(r.target.String()), plain(" has a terminal of its own."))
		r.showSandbox(t.Sandbox, r.target.String())
	default:
		r.out.line(bold(r.target.String()), plain(" has no sandbox."))
	}
	return nil
}

// showSandbox offers to bake it under a name, unless that is empty.
func (r *remote) showSandbox(s platform.Sandbox, name string) {
	r.fact("sandbox", cmp.Or(s.Image, s.Runtime, "an uploaded image")+", network "+s.Network)
	r.fact("CLIs", strings.Join(s.CLIs, ", "))
	r.fact("init", brief(s.InitScript, widestCell))
	r.fact("bake has", strings.Join(slices.Sorted(maps.Keys(s.Variables)), ", "))
	if s.Snapshot != nil {
		r.fact("snapshot", fmt.Sprintf("%s, %s", s.Snapshot.ID, humanize.IBytes(uint64(s.Snapshot.Size))))
	}
	if name != "" && (s.Snapshot == nil || s.Snapshot.Stale) {
		offer(r.err, "These settings are not baked yet", program()+" sandbox bake "+shellQuote(name))
	}
}

func showSupport(r *remote) error {
	var s platform.SandboxSupport
	if err := r.send(&s); err != nil || r.asJSON(s) {
		return err
	}
	r.out.hang(nil, plain(s.String()))
	r.out.heading("Runtimes")
	for _, preset := range s.Runtimes {
		r.fact(preset.Name, preset.Description)
	}
	r.out.heading("CLIs")
	for _, cli := range s.CLIs {
		r.fact(cli.Name, cli.Description)
	}
	return nil
}
