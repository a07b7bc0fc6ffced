package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/httpapi"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/mail"
	"github.com/archmax/archmax/internal/runtime/config"
	"github.com/archmax/archmax/internal/runtime/telemetry"
)

func serveCommand(env *command.Env) *cobra.Command {
	var c app.Config
	var o httpapi.Options
	var address, level, proxyResolves string
	var smtp mail.Settings
	var demo bool
	cmd := &cobra.Command{
		Use:   "serve [options]",
		Short: "Run the server",
		Long: "Run the server. With no options it keeps everything in a data folder, and needs nothing else. Each option has a variable, " +
			"such as ARCHMAX_PUBLIC_URL. Secrets come only from variables: ARCHMAX_MASTER_KEY, ARCHMAX_OIDC_CLIENT_SECRET, ARCHMAX_SMTP_PASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
		Example: "archmax serve\narchmax serve --addr :8080 --public-url https://agents.example.com --database postgres://db/archmax --blobs s3://archmax",
		GroupID: command.GroupServe,
		Args:    command.Args(),
	}
	dataFlags(cmd, &c)
	command.TextFlag(cmd, &address, "addr", "The `host:port` to listen on (default: "+command.DefaultAddress+")")
	command.TextFlag(cmd, &o.PublicURL, "public-url", "The `url` that people reach it at, through a proxy")
	cmd.Flags().BoolVar(&c.AllowPrivateNetwork, "allow-private-network", false, "Let connections call private and loopback addresses")
	command.TextFlag(cmd, &proxyResolves, "proxy-resolves", "The `hosts` that HTTPS_PROXY and HTTP_PROXY get by name and are trusted to look up, written as in NO_PROXY")
	command.TextFlag(cmd, &o.OIDC.Issuer, "oidc-issuer", "The `url` of the identity provider for single sign-on")
	command.TextFlag(cmd, &o.OIDC.ClientID, "oidc-client-id", "This server's client `id` there")
	command.TextFlag(cmd, &smtp.URL, "smtp-url", "The `url` of the mail server for notifications and invitations, such as smtp://smtp.example.com:587")
	command.TextFlag(cmd, &smtp.User, "smtp-user", "The `name` to sign in with there")
	command.TextFlag(cmd, &smtp.From, "smtp-from", "The `address` that mail comes from")
	command.TextFlag(cmd, &c.SandboxRuntime, "sandbox-runtime", "The `path` of runc (default: from PATH)")
	command.TextFlag(cmd, &c.NodeURL, "node-url", "The `url` at which other nodes reach this one (default: from --addr and the host's name)")
	cmd.Flags().BoolVar(&demo, "demo", false, "Add the example agent, on the ARCHMAX_API_* endpoint or else on the scripted model")
	command.TextFlag(cmd, &level, "log-level", "The least `level` to log: debug, info (the default), warn or error")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := readVariables(cmd.Flags(), &c, "addr", "public-url", "allow-private-network", "proxy-resolves", "oidc-issuer", "oidc-client-id", "log-level", "demo", "sandbox-runtime", "node-url",
			"smtp-url", "smtp-user", "smtp-from"); err != nil {
			return err
		}
		if err := completeOptions(&o, level); err != nil {
			return err
		}
		var err error
		if c.Proxy, err = egress.ProxyFromEnvironment(proxyResolves); err != nil {
			return command.Usagef("%v", err)
		}
		smtp.Password = strings.TrimSpace(os.Getenv("ARCHMAX_SMTP_PASSWORD"))
		if c.Mail, err = mail.New(smtp); err != nil {
			return command.Usagef("%v", err)
		}
		if demo {
			c.Demo = &app.Demo{BaseURL: os.Getenv("ARCHMAX_API_BASE_URL"), Key: os.Getenv("ARCHMAX_API_KEY"), Model: os.Getenv("ARCHMAX_MODEL")}
			if c.Demo.BaseURL != "" && c.Demo.Model == "" {
				return command.Usagef("--demo needs ARCHMAX_MODEL beside ARCHMAX_API_BASE_URL")
			}
		}
		listener, err := net.Listen("tcp", cmp.Or(address, command.DefaultAddress))
		if err != nil {
			return fmt.Errorf("%w; give another host:port with --addr", err)
		}
		defer listener.Close()
		return serve(cmd.Context(), env, listener, c, o)
	}
	return cmd
}

func completeOptions(o *httpapi.Options, level string) error {
	var least slog.Level
	if least.UnmarshalText([]byte(cmp.Or(level, "info"))) != nil {
		return command.Usagef("--log-level is debug, info, warn or error")
	}
	if (o.OIDC.Issuer == "") != (o.OIDC.ClientID == "") {
		return command.Usagef("--oidc-issuer and --oidc-client-id go together")
	}
	if o.PublicURL != "" {
		origin, err := egress.Origin(o.PublicURL)
		if parsed, _ := url.Parse(strings.TrimSpace(o.PublicURL)); err != nil || strings.Trim(parsed.Path, "/") != "" {
			return command.Usagef("--public-url is a scheme and a host without a path, such as https://agents.example.com")
		}
		o.PublicURL = origin
	}
	o.Version, o.OIDC.ClientSecret = command.Version(), strings.TrimSpace(os.Getenv("ARCHMAX_OIDC_CLIENT_SECRET"))
	o.Log = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: least}))
	return nil
}

func nodeURL(at net.TCPAddr) string {
	if host, err := os.Hostname(); err == nil && at.IP.IsUnspecified() {
		return fmt.Sprintf("http://%s:%d", host, at.Port)
	}
	return "http://" + at.String()
}

func serve(ctx context.Context, env *command.Env, listener net.Listener, c app.Config, o httpapi.Options) error {
	at := *listener.Addr().(*net.TCPAddr)
	var err error
	if c.NodeURL, err = egress.Origin(cmp.Or(c.NodeURL, nodeURL(at))); err != nil {
		return command.Usagef("--node-url is a scheme, a host and a port, such as http://10.0.0.7:8080")
	}
	// Only this machine's user can reach such a server, and they can reach its network anyway.
	c.AllowPrivateNetwork = c.AllowPrivateNetwork || at.IP.IsLoopback() && o.PublicURL == ""
	if c.Log = o.Log; at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { o.Log.Warn("telemetry failed", "error", err) }))
	exported, _ := config.Load(os.Environ(), nil, nil) // only a file can be malformed
	if spans := telemetry.Open(exported); spans != nil {
		defer spans.Close()
		c.Tracing = spans
	}
	metrics := telemetry.OpenMetrics(exported)
	if metrics != nil {
		c.Metering = metrics
	}
	c.MachineClock = env.MachineClock
	p, err := app.Open(ctx, c)
	if err != nil {
		return err
	}
	defer p.Close()
	if metrics != nil {
		defer metrics.Close() // Its last reading needs the database.
	}
	s, err := httpapi.New(p, o)
	if err != nil {
		return err
	}
	p.AddDemo(ctx)
	token, err := p.Identity.SetupToken(ctx)
	if err != nil {
		return err
	}
	if c.Database != "" && c.Blobs == "" {
		o.Log.Warn("the blobs are in this machine's data folder; several nodes need --blobs")
	}
	origin := cmp.Or(o.PublicURL, "http://"+at.String())
	env.Out.Line(term.Plain("archmax is at "), term.Bold(origin))
	if token != "" {
		env.Out.Paragraph(nil, term.Plain("To create the first organization and its owner, open this link, or run "+term.Program()+" login with it in another terminal. It works once."))
		env.Out.Line(term.Plain("    "), term.Cyan(origin+httpapi.SetupPath+token))
	}
	if c.Demo != nil {
		env.Out.Paragraph(nil, term.Plain("Once signed in, take the example's invoice as far as its approval:"))
		env.Out.Line(term.Plain("    "), term.Cyan(term.Program()+" file get invoices inbox/2207.txt | "+term.Program()+" session start invoices invoices 'Pay this' --file invoice=-"))
	}
	env.Out.Paragraph(nil, term.Dim("Sandboxes: "+p.Machines.SandboxSupport(ctx).String()))
	return s.Serve(ctx, listener)
}
