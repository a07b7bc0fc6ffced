// Package cli is the archmax command line. It drives local workflows through the
// public package alone, and a server through its API alone, so any program can
// do what it does.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
)

// An app is one run of the program.
type app struct {
	// root is the --root flag, empty if it was not given.
	root string
	// out takes a command's result, and err the narration.
	out, err *screen
	banner   bool
	// in is made when something is first asked.
	in *bufio.Reader
}

// The headings of the command list.
const (
	groupAuthor   = "Write a workflow"
	groupRun      = "Run it"
	groupSessions = "Take a session further"
	groupServe    = "Run a server"
	groupContent  = "Work with agents on a server"
	groupPeople   = "Manage an organization"
	groupOther    = "More"
)

// commands is the table that help and completion come from.
func (a *app) commands() []*cobra.Command { return append(a.localCommands(), a.otherCommands()...) }

func (a *app) localCommands() []*cobra.Command {
	return []*cobra.Command{
		a.initCommand(), a.validateCommand(), a.testCommand(), a.verifyCommand(), a.diffCommand(), a.graphCommand(), a.schemaCommand(),
		a.runCommand(), a.chatCommand(),
		a.sessionsCommand(), a.decideCommand(), a.replyCommand(), a.deliverCommand(), a.resumeCommand(), a.markCommand(),
	}
}

func (a *app) otherCommands() []*cobra.Command {
	return []*cobra.Command{
		a.serveCommand(), a.adminCommand(), a.loginCommand(), a.logoutCommand(),
		a.agentCommand(), a.envCommand(), a.fileCommand(), a.profileCommand(),
		a.connectionCommand(), a.credentialCommand(), a.storageCommand(), a.mountCommand(),
		a.gateCommand(), a.kitCommand(), a.sandboxCommand(),
		a.sessionCommand(), a.decisionCommand(), a.triggerCommand(), a.evaluationCommand(), a.spendCommand(),
		a.accountCommand(), a.orgCommand(), a.memberCommand(), a.groupCommand(), a.keyCommand(), a.projectCommand(), a.auditCommand(),
		a.apiCommand(), a.versionCommand(), a.completionCommand(),
	}
}

// Main runs the process's command line and returns its exit code.
func Main() int {
	a := &app{out: newScreen(os.Stdout), err: newScreen(os.Stderr)}
	ctx, stop := cancelOnSignal()
	defer stop()
	cmd, err := a.rootCommand(os.Args[1:]).ExecuteContextC(ctx)
	return a.exitCode(ctx, cmd, cmp.Or(err, a.out.failure))
}

func (a *app) rootCommand(args []string) *cobra.Command {
	var versionAsked bool
	root := &cobra.Command{
		Use:               "archmax <command> [arguments] [options]",
		Short:             "archmax runs an LLM agent as an enforced state machine.",
		Args:              noCommand,
		PersistentPreRunE: a.prepare,
		SilenceErrors:     true,
		SilenceUsage:      true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !versionAsked {
				return cmd.Help()
			}
			a.printVersion()
			return nil
		},
	}
	root.Flags().BoolVar(&versionAsked, "version", false, "Print the version")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.PersistentFlags().Var((*once)(&a.root), "root", "Use the workspace in `dir`, and its .env (default: the current directory)")
	root.PersistentFlags().BoolP("help", "h", false, "Show this help")
	_ = root.MarkPersistentFlagDirname("root")
	for _, title := range []string{groupAuthor, groupRun, groupSessions, groupServe, groupContent, groupPeople, groupOther} {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
	}
	cobra.EnableCommandSorting = false
	root.AddCommand(a.localCommands()...)
	// The others are many, and building them would slow every local run.
	if len(args) == 0 || !slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == args[0] }) {
		root.AddCommand(a.otherCommands()...)
	}
	root.SetHelpCommand(a.helpCommand())
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { a.help(cmd) })
	return root
}

func (a *app) prepare(cmd *cobra.Command, _ []string) error {
	if a.root != "" {
		if info, err := os.Stat(a.root); err != nil || !info.IsDir() {
			return usagef("--root %s is not a directory", shellQuote(a.root))
		}
	}
	a.readTerminalSettings()
	return cmd.Context().Err()
}

func (a *app) dir() string { return cmp.Or(a.root, ".") }

// config is the workspace as the flags describe it.
func (a *app) config(workflow string) archmax.Config {
	return archmax.Config{Root: a.root, Workflow: workflow}
}

// A signalled is why the context was cancelled.
type signalled struct{ syscall.Signal }

func (s signalled) Error() string { return s.String() }

// cancelOnSignal lets the first signal end a turn in good order. A second one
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
