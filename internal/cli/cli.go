// Package cli is the archmax command line. It picks the command to run, prints help, and turns errors into exit
// codes. The commands themselves are in the packages local, remote and server.
package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	_ "github.com/archmax/archmax/internal/cli/collector" // It paces the garbage collector.
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/local"
	"github.com/archmax/archmax/internal/cli/remote"
	"github.com/archmax/archmax/internal/cli/server"
	"github.com/archmax/archmax/internal/cli/term"
)

// A dispatcher holds the root command, and the commands that describe the program itself.
type dispatcher struct{ *command.Env }

// Main runs the process's command line and returns its exit code.
func Main() int { return run(command.NewEnv()) }

func run(env *command.Env) int {
	d := &dispatcher{env}
	ctx, stop := cancelOnSignal()
	defer stop()
	cmd, err := d.rootCommand(os.Args[1:]).ExecuteContextC(ctx)
	if err == nil {
		err = d.Out.Failure()
	}
	return d.exitCode(ctx, cmd, err)
}

func (d *dispatcher) rootCommand(args []string) *cobra.Command {
	var versionAsked bool
	root := &cobra.Command{
		Use:               "archmax <command> [arguments] [options]",
		Short:             "archmax runs an LLM agent as an enforced state machine.",
		Args:              command.NoSubcommand,
		PersistentPreRunE: d.prepare,
		SilenceErrors:     true,
		SilenceUsage:      true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !versionAsked {
				return cmd.Help()
			}
			d.printVersion()
			return nil
		},
	}
	root.Flags().BoolVar(&versionAsked, "version", false, "Print the version")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return command.UsageError{Err: err} })
	root.PersistentFlags().Var(command.SingleValue(&d.Root), "root", "Use the workspace in `dir`, and its .env (default: the current directory)")
	root.PersistentFlags().BoolP("help", "h", false, "Show this help")
	_ = root.MarkPersistentFlagDirname("root")
	for _, title := range []string{command.GroupAuthor, command.GroupRun, command.GroupSessions, command.GroupServe, command.GroupContent, command.GroupPeople, command.GroupOther} {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
	}
	cobra.EnableCommandSorting = false
	root.AddCommand(local.Commands(d.Env)...)
	// The remaining commands are many, so they are built only when the first argument is not a local command.
	if len(args) == 0 || !slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == args[0] }) {
		root.AddCommand(server.Commands(d.Env)...)
		root.AddCommand(remote.Commands(d.Env)...)
		root.AddCommand(d.versionCommand(), d.completionCommand())
	}
	root.SetHelpCommand(d.helpCommand())
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { d.help(cmd) })
	return root
}

func (d *dispatcher) prepare(cmd *cobra.Command, _ []string) error {
	if d.Root != "" {
		if info, err := os.Stat(d.Root); err != nil || !info.IsDir() {
			return command.Usagef("--root %s is not a directory", term.ShellQuote(d.Root))
		}
	}
	d.ReadTerminalSettings()
	return cmd.Context().Err()
}

// A signalled is the cancellation cause when the process receives a signal.
type signalled struct{ syscall.Signal }

func (s signalled) Error() string { return s.String() }

// cancelOnSignal returns a context that the first interrupt cancels, so that a turn can end cleanly. A second interrupt
// kills the process.
func cancelOnSignal() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		select {
		case received := <-signals:
			signal.Stop(signals)
			cancel(signalled{received.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
