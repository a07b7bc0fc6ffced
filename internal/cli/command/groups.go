package command

import (
	"github.com/spf13/cobra"
)

// The headings of the command list.
const (
	GroupAuthor   = "Write a workflow"
	GroupRun      = "Run it"
	GroupSessions = "Take a session further"
	GroupServe    = "Run a server"
	GroupContent  = "Work with agents on a server"
	GroupPeople   = "Manage an organization"
	GroupOther    = "More"
)

// Parent returns a command whose only job is to hold subcommands.
func Parent(name, about, group string, members ...*cobra.Command) *cobra.Command {
	const heading = "Commands"
	cmd := &cobra.Command{Use: name + " <command>", Short: about, GroupID: group, Args: NoSubcommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddGroup(&cobra.Group{ID: heading, Title: heading})
	for _, member := range members {
		member.GroupID = heading
		cmd.AddCommand(member)
	}
	return cmd
}
