package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [command]",
		Short:   "List the commands, or explain one",
		GroupID: groupOther,
		Args:    takes("[command...]"),
		ValidArgsFunction: firstArgument(func(cmd *cobra.Command) (names []string) {
			for _, other := range cmd.Root().Commands() {
				if !other.Hidden {
					names = append(names, other.Name())
				}
			}
			return names
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, unknown, _ := cmd.Root().Find(args)
			if err := noCommand(topic, unknown); err != nil {
				return err
			}
			return topic.Help()
		},
	}
}

func (a *app) help(cmd *cobra.Command) {
	a.readTerminalSettings()
	out := a.out
	out.hang(nil, plain(cmp.Or(cmd.Long, strings.TrimSuffix(cmd.Short, ".")+".")))
	out.heading("Usage")
	out.hang(indent, plain(strings.TrimSuffix(cmd.CommandPath(), cmd.Name())+cmd.Use))
	width := 0
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			width = max(width, len(sub.Name())+2)
		}
	}
	for _, group := range cmd.Groups() {
		out.heading(group.Title)
		for _, sub := range cmd.Commands() {
			if sub.GroupID == group.ID {
				out.hang(row{cyan(fmt.Sprintf("  %-*s", width, sub.Name()))}, plain(sub.Short))
			}
		}
	}
	out.heading("Options")
	a.listFlags(cmd.LocalFlags(), cmd.InheritedFlags())
	if cmd.Example != "" {
		out.heading("Examples")
		for example := range strings.SplitSeq(cmd.Example, "\n") {
			out.line(plain("  " + example))
		}
	}
}

func (a *app) listFlags(sets ...*pflag.FlagSet) {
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
	for i, name := range padded(names) {
		a.out.hang(row{cyan("  " + name + "  ")}, plain(abouts[i]))
	}
}
