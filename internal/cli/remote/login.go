package remote

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/httpapi"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
)

// A signIn is one run of archmax login.
type signIn struct {
	*command.Env
	client                    *client.Client
	email, name, organization string
	withKey                   bool
}

func loginCommand(env *command.Env) *cobra.Command {
	s := &signIn{Env: env}
	cmd := &cobra.Command{
		Use:   "login [url] [options]",
		Short: "Sign in to a server, or use a set-up or invitation link",
		Long: "Sign in to a server, or use a set-up or invitation link. It asks for what is not given, and takes the password from standard input. " +
			"It then keeps an API key in your configuration folder. Scripts can set ARCHMAX_SERVER and ARCHMAX_TOKEN instead.",
		Example: "archmax login https://agents.example.com\narchmax login https://agents.example.com --org sales",
		GroupID: command.GroupServe,
		Args:    command.Args("[url]"),
	}
	command.TextFlag(cmd, &s.email, "email", "Your e-mail `address`")
	command.TextFlag(cmd, &s.organization, "org", "The `slug` of the organization to work in; with a set-up link, its name")
	command.TextFlag(cmd, &s.name, "name", "Your `name`, for a new account")
	cmd.Flags().BoolVar(&s.withKey, "with-key", false, "Take an API key in place of a password")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return s.run(cmd.Context(), command.FirstArg(args)) }
	return cmd
}

func (s *signIn) run(ctx context.Context, address string) error {
	logins, err := client.LoadLogins()
	if err != nil {
		return err
	}
	origin, err := serverAt(address, logins)
	if err != nil {
		return err
	}
	s.client = client.New(origin, "")
	link, _ := url.Parse(strings.TrimSpace(address)) // serverAt has parsed it
	var login client.Login
	if s.withKey {
		login.Key, err = s.AskSecret(ctx, "API key")
	} else if err = s.byPassword(ctx, link.Path); err == nil {
		login, err = s.makeKey(ctx)
	}
	if err != nil {
		return err
	}
	var account identity.Account
	login.Key = strings.TrimSpace(login.Key)
	if err := client.New(origin, login.Key).Call(ctx, http.MethodGet, "/me", nil, &account); err != nil {
		return err
	}
	if replaced := logins.Servers[origin]; replaced.Key != login.Key {
		_ = revoke(ctx, origin, replaced) // it is still listed, and can be revoked by hand
	}
	logins.Current, logins.Servers[origin] = origin, login
	if err := logins.Save(); err != nil {
		return err
	}
	s.Out.Line(term.Plain("Signed in to " + account.Organization.Name + " at " + origin + " as " + account.Email + "."))
	if os.Getenv("ARCHMAX_TOKEN") != "" {
		s.Warn("ARCHMAX_TOKEN is set, and commands use it in place of this sign-in.")
	}
	return nil
}

func (s *signIn) fill(ctx context.Context, answer *string, question string) (err error) {
	if *answer == "" {
		*answer, err = s.Ask(ctx, question)
	}
	return err
}

// byPassword signs in with a password, through a set-up or invitation link if path is one. The client keeps the cookie.
func (s *signIn) byPassword(ctx context.Context, path string) error {
	if token, ok := strings.CutPrefix(path, httpapi.InvitePath); ok {
		return s.accept(ctx, identity.InvitationToken{Token: token})
	}
	if token, ok := strings.CutPrefix(path, httpapi.SetupPath); ok {
		return s.setUp(ctx, token)
	}
	var welcome httpapi.Welcome
	if err := s.client.Call(ctx, http.MethodGet, "/server", nil, &welcome); err != nil {
		return err
	} else if welcome.NeedsSetup {
		return errors.New("the server is not set up yet; give archmax login the link that it printed when it started")
	} else if welcome.OIDC != "" {
		s.Err.Paragraph(nil, term.Dim("For single sign-on, get a key at "+s.client.Server+" and use --with-key."))
	}
	if err := s.fill(ctx, &s.email, "E-mail address"); err != nil {
		return err
	}
	password, err := s.AskSecret(ctx, "Password")
	if err == nil {
		err = s.client.Call(ctx, http.MethodPost, "/auth/login", identity.SignIn{Email: s.email, Password: password}, nil)
	}
	if err != nil || s.organization == "" {
		return err
	}
	return s.client.Call(ctx, http.MethodPatch, "/me", identity.AccountChange{Organization: s.organization}, nil)
}

func (s *signIn) setUp(ctx context.Context, token string) (err error) {
	if err = s.fill(ctx, &s.organization, "Name of the organization"); err == nil {
		err = s.fill(ctx, &s.email, "Your e-mail address")
	}
	setup := identity.Setup{Token: token, Organization: s.organization, Name: s.name, SignIn: identity.SignIn{Email: s.email}}
	if err == nil {
		setup.Password, err = s.AskNewPassword(ctx, "New password")
	}
	if err != nil {
		return err
	}
	return s.client.Call(ctx, http.MethodPost, "/auth/setup", setup, nil)
}

func (s *signIn) accept(ctx context.Context, token identity.InvitationToken) error {
	var invitation access.Invitation
	if err := s.client.Call(ctx, http.MethodPost, "/auth/invitation", token, &invitation); err != nil {
		return err
	}
	s.Err.Paragraph(nil, term.Plain(invitation.Email+" is invited to "+invitation.Organization+"."))
	password, err := s.AskNewPassword(ctx, "Password (a new one, or your account's)")
	if err != nil {
		return err
	}
	return s.client.Call(ctx, http.MethodPost, "/auth/accept", identity.Acceptance{InvitationToken: token, Name: s.name, Password: password}, nil)
}

// makeKey uses the sign-in to create an API key, and then signs out.
func (s *signIn) makeKey(ctx context.Context) (client.Login, error) {
	host, _ := os.Hostname() // the name is only a help
	var key access.APIKey
	err := s.client.Call(ctx, http.MethodPost, "/api-keys", identity.NewKey{Name: strings.TrimSuffix("command line on "+host, " on ")}, &key)
	// The sign-in ends whether or not a key was made.
	logoutErr := s.client.Call(ctx, http.MethodPost, "/auth/logout", nil, nil)
	if err != nil {
		return client.Login{}, err
	}
	return client.Login{Key: key.Key, MadeID: key.ID}, logoutErr
}

// revoke ends a key that archmax login made, unless it has ended already.
func revoke(ctx context.Context, origin string, login client.Login) error {
	if login.MadeID == "" {
		return nil
	}
	err := client.New(origin, login.Key).Call(ctx, http.MethodDelete, "/api-keys/"+url.PathEscape(login.MadeID), nil, nil)
	if refusal, ok := errors.AsType[*problem.Problem](err); ok && refusal.Status == http.StatusUnauthorized {
		return nil
	}
	return err
}

func logoutCommand(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use: "logout [url]", Short: "Forget a server's key, and revoke it if login made it", GroupID: command.GroupServe, Args: command.Args("[url]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			logins, err := client.LoadLogins()
			if err != nil {
				return err
			}
			origin, err := serverAt(command.FirstArg(args), logins)
			if err != nil {
				return err
			}
			if err := revoke(cmd.Context(), origin, logins.Servers[origin]); err != nil {
				env.Warn("The key is forgotten, but not revoked: " + err.Error())
			}
			delete(logins.Servers, origin)
			env.Out.Line(term.Plain("Signed out of " + origin + "."))
			return logins.Save()
		},
	}
}
