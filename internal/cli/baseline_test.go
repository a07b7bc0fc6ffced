package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/testenv"
)

func TestTheCommandsKeepTheirBaseline(t *testing.T) {
	var lines []string
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		lines = append(lines, strings.Join(append([]string{cmd.CommandPath()}, command.ArgNames(strings.TrimSuffix(cmd.Use, " [options]"))...), " "))
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { lines = append(lines, cmd.CommandPath()+" --"+f.Name+" "+f.Value.Type()) })
		for _, below := range cmd.Commands() {
			visit(below)
		}
	}
	visit((&dispatcher{command.NewEnv()}).rootCommand(nil))
	testenv.Baseline(t, "testdata/commands.txt", lines)
}
