package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

func (d *dispatcher) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		GroupID: command.GroupOther,
		Args:    command.Args(),
		Run:     func(*cobra.Command, []string) { d.printVersion() },
	}
}

func (d *dispatcher) printVersion() {
	d.Out.Line(term.Plain(fmt.Sprintf("archmax %s %s %s/%s", command.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)))
}
