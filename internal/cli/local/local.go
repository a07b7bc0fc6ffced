// Package local has the commands that work on a folder, such as run and validate. They run workflows through
// the public package alone, so any program can do what they do.
package local

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
)

// A workspace is the folder that the commands work on.
type workspace struct{ *command.Env }

// Commands returns the commands that work on a folder, in the order that help lists them.
func Commands(env *command.Env) []*cobra.Command {
	w := &workspace{env}
	return []*cobra.Command{
		w.initCommand(), w.validateCommand(), w.testCommand(), w.verifyCommand(), w.diffCommand(), w.graphCommand(), w.schemaCommand(),
		w.runCommand(), w.chatCommand(),
		w.sessionsCommand(), w.decideCommand(), w.replyCommand(), w.deliverCommand(), w.resumeCommand(), w.markCommand(), w.totalsCommand(),
	}
}

// config returns the library's configuration for a workflow in this workspace.
func (w *workspace) config(workflow string) archmax.Config {
	return archmax.Config{Root: w.Root, Workflow: workflow, Images: archmax.DefaultImages()}
}

func (w *workspace) archive() *archmax.Archive { return archmax.OpenArchive(w.config("")) }
