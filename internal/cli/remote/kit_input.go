package remote

import (
	"fmt"
	"os"
	"strings"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/cli/command"
)

var (
	setVariable   = option{"var", "", repeatOption, "A variable, as `<NAME>=<value>`, or only its name to take the value from the environment or ask; repeatable"}
	unsetVariable = option{"unset-var", "", listOption, "Remove the variable with this `name`; repeatable"}
)

func sandboxOptions(variableFlag string) []option {
	return []option{
		{"image", "", textOption, "The sandbox's OCI `reference`"}, {"runtime", "", textOption, "In place of an image, a `preset`: debian, node24, node22 or python3.13"},
		{"init-script", "", textOption, "A shell `file` that the bake runs, or - for standard input"}, {"cli", "", listOption, "A `name` from archmax sandbox support, or of a package; repeatable"},
		{variableFlag, "", repeatOption, "A variable that the bake has too, as `<NAME>=<value>` or only its name; repeatable"},
		{"memory", "", numberOption, "A machine's memory, in `MiB` (default: 1024)"}, {"cpus", "", numberOption, "Its `number` of CPUs (default: 1)"},
		{"processes", "", numberOption, "Its `number` of processes and threads (default: 512)"}, {"network", "", textOption, "Its `network`: none (the default) or outbound"},
	}
}

// readSandbox returns the sandbox settings that the flags give.
func (r *runner) readSandbox(variableFlag string) (map[string]any, error) {
	flags, settings := r.cmd.Flags(), map[string]any{}
	for flag, key := range map[string]string{"image": "image", "runtime": "runtime", "network": "network", "memory": "memoryMib", "cpus": "cpus", "processes": "processes", "cli": "clis"} {
		if !flags.Changed(flag) {
			continue
		}
		if number, err := flags.GetFloat64(flag); err == nil {
			settings[key] = number
		} else if list, err := flags.GetStringSlice(flag); err == nil {
			settings[key] = list
		} else {
			settings[key] = r.flagText(flag)
		}
	}
	if file := r.flagText("init-script"); file != "" {
		content, err := readLocal(file)
		if settings["initScript"] = textfile.Text(content); err != nil {
			return nil, err
		}
	}
	return settings, r.readVariables(settings, variableFlag)
}

// readVariables reads a variable flag and its unset- counterpart into into["variables"].
func (r *runner) readVariables(into map[string]any, flag string) (err error) {
	change := map[string]any{}
	removed, _ := r.cmd.Flags().GetStringSlice("unset-" + flag) // a verb without the flag removes none
	for _, name := range removed {
		change[name] = nil
	}
	pairs, _ := r.cmd.Flags().GetStringArray(flag)
	for _, pair := range pairs {
		name, text, known := strings.Cut(pair, "=")
		if !known {
			text, known = os.LookupEnv(name)
		}
		if !known && !command.Interactive() {
			return command.Usagef("a --%s has no =, and the environment has no variable of that name", flag) // it may be a secret without its name
		} else if !known {
			if text, err = r.AskSecret(r.ctx, name); err != nil {
				return err
			}
		}
		change[name] = text
	}
	if len(change) > 0 {
		into["variables"] = change
	}
	return nil
}

// readDocument reads YAML, or JSON, for a request's body.
func readDocument(file string) (any, error) {
	content, err := readLocal(file)
	if err != nil {
		return nil, err
	}
	reader := yamldoc.Reader{File: file}
	root := reader.Parse(textfile.Text(content))
	if found := reader.Diagnostics(); len(found) > 0 {
		return nil, fmt.Errorf("%s: %s", found[0].Place(), found[0].Message)
	}
	return root.Node.Value(), nil
}
