package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// A once is a flag's text. A second value is refused rather than one of them
// dropped, and an empty one is most often a shell variable that is not set.
type once string

func (o *once) String() string { return string(*o) }

func (o *once) Type() string { return "string" }

func (o *once) Set(text string) error {
	switch {
	case *o != "":
		return errors.New("it is given twice")
	case strings.TrimSpace(text) == "":
		return errors.New("it is empty")
	}
	*o = once(text)
	return nil
}

// textFlag adds a once. A word of about in backquotes names the value in help.
func textFlag(cmd *cobra.Command, into *string, name, about string) {
	cmd.Flags().Var((*once)(into), name, about)
}

func verboseFlag(cmd *cobra.Command, into *bool) {
	cmd.Flags().BoolVar(into, "verbose", false, "Print each event as a line of JSON on stderr")
}

// takes checks the arguments against their names as help shows them:
// <required>, [optional], or <the rest of the line...>.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		for i, name := range names {
			if i >= len(args) && strings.HasPrefix(name, "<") {
				return usagef("%s is missing", name)
			}
			if strings.Contains(name, "...") {
				return nil
			}
		}
		if len(args) > len(names) {
			return usagef("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// optional is the only argument, if there is one.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// restOfLine joins the words of a message.
func restOfLine(words []string, name string) (string, error) {
	text := strings.Join(words, " ")
	if strings.TrimSpace(text) == "" {
		return "", usagef("%s is missing or empty", name)
	}
	return text, nil
}

func noCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	root.SuggestionsMinimumDistance = 2
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return usagef("unknown command %q", args[0])
}
