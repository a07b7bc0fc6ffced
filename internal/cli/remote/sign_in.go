package remote

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/local"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/grants"
	"github.com/archmax/archmax/internal/service/kits"
)

const signInPoll = 500 * time.Millisecond

// connectionSignInCommands work on a server if they are given agent/env, and otherwise on the workspace.
func connectionSignInCommands(env *command.Env) []*cobra.Command {
	const route = " E/connections/{connection}/sign-in"
	commands := buildVerbs(env,
		verb{use: "login <agent/env> <connection>", about: "Sign a connection in with its OAuth provider", route: "POST" + route, options: []option{yesOption},
			example: "archmax connection login crm\narchmax connection login billing/main crm", run: signInWith(connectionSignIn)},
		verb{use: "logout <agent/env> <connection>", about: "Delete a connection's OAuth tokens", route: "DELETE" + route, options: []option{yesOption},
			success: "The connection {connection} is signed out."})
	port := commands[0].Flags().Int("port", local.DefaultSignInPort, "Without agent/env: the `number` of the port that the provider sends you back to (default: 8085)")
	alsoInWorkspace(commands[0], func(cmd *cobra.Command, slug string) error { return local.SignIn(cmd.Context(), env, slug, *port) })
	alsoInWorkspace(commands[1], func(cmd *cobra.Command, slug string) error { return local.SignOut(cmd.Context(), env, slug) })
	return commands
}

func alsoInWorkspace(cmd *cobra.Command, run func(cmd *cobra.Command, slug string) error) {
	onServer, checkArgs := cmd.RunE, cmd.Args
	isLocal := func(args []string) bool { return len(args) == 1 && !strings.Contains(args[0], "/") }
	cmd.Use = strings.Replace(cmd.Use, "<agent/env>", "[agent/env]", 1)
	cmd.Long = cmd.Short + ". With agent/env it is a connection on the server, and without it one of the workspace."
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || isLocal(args) {
			return command.Args("<connection>")(cmd, args)
		}
		return checkArgs(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if isLocal(args) {
			return run(cmd, args[0])
		}
		return onServer(cmd, args)
	}
}

func connectionSignIn(r *runner) (grants.SignInState, error) {
	all, err := client.List[content.Connection](r.ctx, r.client, r.target.Path()+"/connections", nil, 0)
	if at := slices.IndexFunc(all, func(c content.Connection) bool { return c.Slug == r.args["connection"] && c.SignIn != nil }); at >= 0 {
		return *all[at].SignIn, err
	}
	return grants.SignInState{}, err
}

func kitServerSignIn(r *runner) (grants.SignInState, error) {
	var kit kits.Kit
	path, _, _ := strings.Cut(r.path, "/servers/")
	err := r.client.Call(r.ctx, http.MethodGet, path, nil, &kit)
	return kit.SignIns[r.args["server"]], err
}

// signInWith begins a sign-in, which the server finishes, and waits until current gives a new one. With --json it does not wait.
func signInWith(current func(*runner) (grants.SignInState, error)) func(*runner) error {
	return func(r *runner) error {
		before, err := current(r)
		if err != nil {
			return err
		}
		var page grants.SignInPage
		if err := r.send(&page); err != nil || r.asJSON(page) {
			return err
		}
		local.ShowSignInPage(r.Env, page.URL, page.RedirectURL)
		r.Err.Line(term.Dim("That browser must be signed in to the app, as you."))
		for deadline := time.Now().Add(oauth.AttemptLifetime); time.Now().Before(deadline); {
			select {
			case <-time.After(signInPoll):
			case <-r.ctx.Done():
				return r.ctx.Err()
			}
			if now, err := current(r); err != nil {
				return err
			} else if now.Status == grants.SignedIn && !now.At.Equal(before.At.Time) {
				r.Out.Line(term.Plain("It is signed in."))
				return nil
			}
		}
		return local.ErrSignInTooSlow
	}
}
