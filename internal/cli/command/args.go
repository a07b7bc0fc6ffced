package command

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A singleValue is a text flag that can be given only once. It also refuses an empty value, which usually comes from an
// unset shell variable.
type singleValue string

func (o *singleValue) String() string { return string(*o) }

func (o *singleValue) Type() string { return "string" }

func (o *singleValue) Set(text string) error {
	switch {
	case *o != "":
		return errors.New("it is given twice")
	case strings.TrimSpace(text) == "":
		return errors.New("it is empty")
	}
	*o = singleValue(text)
	return nil
}

// SingleValue returns a flag value that stores its text in into, and refuses a second or an empty value.
func SingleValue(into *string) pflag.Value { return (*singleValue)(into) }

// TextFlag adds a text flag that can be given only once. A word of about in backquotes names the value in help.
func TextFlag(cmd *cobra.Command, into *string, name, about string) {
	cmd.Flags().Var(SingleValue(into), name, about)
}

// Args checks the arguments against their names as help shows them:
// <required>, [optional], or <the rest of the line...>.
func Args(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		for i, name := range names {
			if i >= len(args) && strings.HasPrefix(name, "<") {
				return Usagef("%s is missing", name)
			}
			if strings.Contains(name, "...") {
				return nil
			}
		}
		if len(args) > len(names) {
			return Usagef("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// FirstArg returns the first argument, or "" if there is none.
func FirstArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// NoSubcommand refuses any argument as an unknown command, and suggests similar ones.
func NoSubcommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	root.SuggestionsMinimumDistance = 2
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return Usagef("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return Usagef("unknown command %q", args[0])
}

// ArgNames returns the names of the arguments in a usage line such as "show <agent>".
func ArgNames(use string) []string { return strings.Fields(use)[1:] }
