package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/runtime/config"
	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/spec/connection"
)

// DefaultSignInPort is fixed, because a provider must be told the redirect URL in advance.
const DefaultSignInPort = 8085

// ErrSignInTooSlow ends a wait for a person who has not signed in.
var ErrSignInTooSlow = errors.New("nobody signed in within 10 minutes")

// ShowSignInPage prints the address alone on its line, so that it can be clicked or copied.
func ShowSignInPage(env *command.Env, address, redirectURL string) {
	env.Err.Line(term.Plain("Open this address in your browser, and sign in:"))
	env.Out.Line(term.Plain(address))
	env.Err.Line(term.Dim("Waiting for the provider to send you back to " + redirectURL))
}

// SignIn signs a connection of the workspace in. The provider's answer comes to a port on loopback.
func SignIn(ctx context.Context, env *command.Env, slug string, port int) error {
	client, err := oauthClient(env, slug)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("%w; choose another port with --port", err)
	}
	defer listener.Close()
	// Many providers take plain HTTP only with the name localhost.
	redirectURL := fmt.Sprintf("http://localhost:%d%s", listener.Addr().(*net.TCPAddr).Port, oauth.CallbackPath)
	attempt, address, err := client.Begin(ctx, redirectURL)
	if err != nil {
		return err
	}
	ShowSignInPage(env, address, redirectURL)
	err = awaitAnswer(ctx, listener, attempt, func(answer url.Values) error {
		grant, err := client.Finish(ctx, attempt, answer)
		if err != nil {
			return err
		}
		return replaceGrant(ctx, client, grant)
	})
	if err == nil {
		env.Out.Line(term.Plain("The connection " + slug + " is signed in."))
	}
	return err
}

// awaitAnswer passes over requests that do not belong to the attempt, and tells the browser what came of the one that does.
func awaitAnswer(ctx context.Context, listener net.Listener, attempt oauth.Attempt, finish func(url.Values) error) error {
	first, outcome := make(chan struct{}, 1), make(chan error, 1)
	first <- struct{}{}
	close(first)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !attempt.IsAnsweredBy(r.URL.Query()) {
			http.Error(w, "This is not the sign-in that archmax waits for.", http.StatusNotFound)
			return
		}
		if _, isFirst := <-first; !isFirst {
			http.Error(w, "This sign-in has been answered already.", http.StatusConflict)
			return
		}
		err := finish(r.URL.Query())
		if outcome <- err; err != nil {
			http.Error(w, problem.Sentence(err), http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, "The connection is signed in. You can close this tab.")
	})}
	go func() { _ = server.Serve(listener) }() // it fails when it is shut down
	defer func() {
		// A browser may hold a spare connection open, which is not worth waiting for.
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(brief)
	}()
	select {
	case err := <-outcome:
		return err
	case <-time.After(oauth.AttemptLifetime):
		return ErrSignInTooSlow
	case <-ctx.Done():
		return ctx.Err()
	}
}

// SignOut deletes the tokens of a connection of the workspace.
func SignOut(ctx context.Context, env *command.Env, slug string) error {
	client, err := oauthClient(env, slug)
	if err == nil {
		err = replaceGrant(ctx, client, oauth.Grant{})
	}
	if err == nil {
		env.Out.Line(term.Plain("The connection " + slug + " is signed out."))
	}
	return err
}

func replaceGrant(ctx context.Context, client *oauth.Client, next oauth.Grant) error {
	return client.Store.Change(ctx, func(g *oauth.Grant) bool {
		*g = next
		return true
	})
}

func oauthClient(env *command.Env, slug string) (*oauth.Client, error) {
	text, err := textfile.Read(os.DirFS(env.Dir()), connection.File(slug))
	c, findings := connection.Parse(slug, text)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, command.Usagef("this folder has no %s; for a connection on a server, give agent/env before its name", connection.File(slug))
	case err != nil:
		return nil, err
	case c == nil:
		view.Findings(env.Err, findings)
		return nil, command.ErrReported
	case !c.OAuth.SignsIn():
		return nil, fmt.Errorf("%s takes no sign-in; that is for oauth with an authorizeUrl, or for an MCP server with oauth: {}", slug)
	}
	variables, err := config.Load(os.Environ(), os.DirFS("."), os.DirFS(env.Dir()))
	if err != nil {
		return nil, err
	}
	return assemble.LocalOAuth(variables, env.Dir(), c), nil
}
