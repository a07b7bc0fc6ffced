package local

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

// workflows lists the slugs of the workspace's workflows. It fails if there are none.
func (w *workspace) workflows() ([]string, error) {
	slugs, err := archmax.Workflows(w.config(""))
	if err == nil && len(slugs) == 0 {
		dir, _ := filepath.Abs(w.Dir())
		err = command.Usagef("%s has no workflows/<slug>/workflow.yaml; name a workspace with --root, or make one with archmax init", dir)
	}
	return slugs, err
}

// workflow checks a slug, or infers it if it is empty.
func (w *workspace) workflow(slug string) (string, error) {
	slugs, err := w.workflows()
	switch {
	case err != nil:
		return "", err
	case slug == "" && len(slugs) > 1:
		return "", command.Usagef("the workspace has several workflows, so name one: %s", strings.Join(slugs, ", "))
	case slug == "":
		return slugs[0], nil
	case !slices.Contains(slugs, slug):
		return "", command.Usagef("there is no workflow %q; the workspace has %s", term.Shorten(slug, 60), strings.Join(slugs, ", "))
	}
	return slug, nil
}

// splitWorkflow takes the workflow off the front of the arguments. It may be left out if the workspace has only one.
func (w *workspace) splitWorkflow(args []string) (slug string, rest []string, err error) {
	slugs, err := w.workflows()
	if err != nil {
		return "", nil, err
	}
	if len(slugs) == 1 && command.FirstArg(args) != slugs[0] {
		return slugs[0], args, nil
	}
	slug, err = w.workflow(command.FirstArg(args))
	return slug, args[min(1, len(args)):], err
}
