package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

func (d *dispatcher) helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [command]",
		Short:   "List the commands, or explain one",
		GroupID: command.GroupOther,
		Args:    command.Args("[command...]"),
		ValidArgsFunction: command.CompleteFirst(func(cmd *cobra.Command) (names []string) {
			for _, other := range cmd.Root().Commands() {
				if !other.Hidden {
					names = append(names, other.Name())
				}
			}
			return names
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, unknown, _ := cmd.Root().Find(args)
			if err := command.NoSubcommand(topic, unknown); err != nil {
				return err
			}
			return topic.Help()
		},
	}
}

func (d *dispatcher) help(cmd *cobra.Command) {
	d.ReadTerminalSettings()
	out := d.Out
	out.Paragraph(nil, term.Plain(cmp.Or(cmd.Long, strings.TrimSuffix(cmd.Short, ".")+".")))
	out.Heading("Usage")
	out.Paragraph(term.Indent, term.Plain(strings.TrimSuffix(cmd.CommandPath(), cmd.Name())+cmd.Use))
	width := 0
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			width = max(width, len(sub.Name())+2)
		}
	}
	for _, group := range cmd.Groups() {
		out.Heading(group.Title)
		for _, sub := range cmd.Commands() {
			if sub.GroupID == group.ID {
				out.Paragraph(term.Row{term.Cyan(fmt.Sprintf("  %-*s", width, sub.Name()))}, term.Plain(sub.Short))
			}
		}
	}
	out.Heading("Options")
	d.listFlags(cmd.LocalFlags(), cmd.InheritedFlags())
	if cmd.Example != "" {
		out.Heading("Examples")
		for example := range strings.SplitSeq(cmd.Example, "\n") {
			out.Line(term.Plain("  " + example))
		}
	}
}

func (d *dispatcher) listFlags(sets ...*pflag.FlagSet) {
	var names, abouts []string
	for _, set := range sets {
		set.VisitAll(func(flag *pflag.Flag) {
			name := "--" + flag.Name
			placeholder, about := pflag.UnquoteUsage(flag)
			switch {
			case flag.Shorthand != "":
				name += ", -" + flag.Shorthand
			case strings.Contains(placeholder, "<"):
				name += " " + placeholder
			case placeholder != "":
				name += " <" + strings.ToLower(placeholder) + ">"
			}
			names, abouts = append(names, name), append(abouts, about)
		})
	}
	for i, name := range term.Pad(names) {
		d.Out.Paragraph(term.Row{term.Cyan("  " + name + "  ")}, term.Plain(abouts[i]))
	}
}
