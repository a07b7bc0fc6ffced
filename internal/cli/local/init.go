package local

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/examples"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

// A template is an example workspace, with the run that its scripted model knows.
type template struct {
	name, about      string
	workflow, prompt string
	// fileVariable, if set, takes the workspace's file.
	fileVariable, file string
}

var templates = []template{
	{name: "starter", about: "three states and a human decision", workflow: "announce", prompt: "The office is closed on Friday"},
	{
		name: "invoices", about: "a skill, guards, a hook, a rubric, a wait and a sub-workflow",
		workflow: "invoices", prompt: "Please pay this", fileVariable: "invoice", file: "inbox/2207.txt",
	},
	{name: "helpdesk", about: "a chat that asks a person", workflow: "help", prompt: "Can I return a helmet after 40 days?"},
	{name: "alerts", about: "code and grader states", workflow: "alerts", prompt: "A tree is down on line 4 at Mill Road until 18:00. Bus 12 takes tram tickets."},
	{name: "payables", about: "a nightly batch of PDF invoices, checked against an Excel list", workflow: "nightly", prompt: "Run the batch"},
}

const gitignore = ".env\nsessions/\n"

func (w *workspace) initCommand() *cobra.Command {
	var name string
	var names, abouts []string
	for _, t := range templates {
		names, abouts = append(names, t.name), append(abouts, "  "+t.name+": "+t.about)
	}
	cmd := &cobra.Command{
		Use:     "init [dir] [options]",
		Short:   "Write a workspace that runs without a key",
		Long:    "Write a workspace that runs on the scripted model, without a key. It overwrites nothing. The templates are:\n" + strings.Join(abouts, "\n"),
		Example: "archmax init notices\narchmax init payables --template invoices",
		GroupID: command.GroupAuthor,
		Args:    command.Args("[dir]"),
	}
	command.TextFlag(cmd, &name, "template", "The template's `name` (default: "+names[0]+")")
	_ = cmd.RegisterFlagCompletionFunc("template", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		chosen := slices.Index(names, cmp.Or(name, names[0]))
		switch {
		case chosen < 0:
			return command.Usagef("there is no template %q; choose one of %s", name, strings.Join(names, ", "))
		case len(args) > 0 && w.Root != "":
			return command.Usagef("give [dir] or --root, not both")
		}
		w.Root = cmp.Or(command.FirstArg(args), w.Root)
		return w.writeWorkspace(templates[chosen])
	}
	return cmd
}

func (w *workspace) writeWorkspace(t template) error {
	files, err := fs.Sub(examples.FS, t.name)
	if err != nil {
		return err
	}
	var written, taken []string
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			path := filepath.Join(w.Dir(), name)
			written = append(written, path)
			if _, err := os.Lstat(path); err == nil {
				taken = append(taken, path)
			}
		}
		return err
	})
	if len(taken) > 0 {
		return fmt.Errorf("nothing was written, because these exist already: %s; give init another directory", strings.Join(taken, ", "))
	}
	if err == nil {
		err = os.CopyFS(w.Dir(), files)
	}
	if err != nil {
		return err
	}
	ignore := filepath.Join(w.Dir(), ".gitignore")
	if _, err := os.Lstat(ignore); !errors.Is(err, fs.ErrNotExist) {
		w.Err.Paragraph(term.Row{term.Yellow("! ")}, term.Plain(ignore+" is left as it was. Have it ignore .env and sessions/."))
	} else if err := os.WriteFile(ignore, []byte(gitignore), 0o666); err != nil {
		return err
	} else {
		written = append(written, ignore)
	}
	slices.Sort(written)
	w.Out.Line(term.Plain(strings.Join(written, "\n")))
	w.suggestFirstSteps(t)
	return nil
}

func (w *workspace) suggestFirstSteps(t template) {
	var flags []string
	if t.file != "" {
		flags = []string{"--file", t.fileVariable + "=" + filepath.Join(w.Dir(), t.file)}
	}
	w.Err.Line()
	w.Err.Suggest("Run it on the scripted model; .env says how to use a real one", w.commandLine("run", []string{t.workflow, t.prompt}, flags...))
	w.Err.Suggest("Run its cases", w.commandLine("test", []string{t.workflow}))
}
