package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/archmax/archmax"
)

// workflows lists the workspace's slugs, of which there must be one at least.
func (a *app) workflows() ([]string, error) {
	slugs, err := archmax.Workflows(a.config(""))
	if err == nil && len(slugs) == 0 {
		dir, _ := filepath.Abs(a.dir())
		err = usagef("%s has no workflows/<slug>/workflow.yaml; name a workspace with --root, or make one with archmax init", dir)
	}
	return slugs, err
}

// workflow checks a slug, or infers it if it is empty.
func (a *app) workflow(slug string) (string, error) {
	slugs, err := a.workflows()
	switch {
	case err != nil:
		return "", err
	case slug == "" && len(slugs) > 1:
		return "", usagef("the workspace has several workflows, so name one: %s", strings.Join(slugs, ", "))
	case slug == "":
		return slugs[0], nil
	case !slices.Contains(slugs, slug):
		return "", usagef("there is no workflow %q; the workspace has %s", brief(slug, 60), strings.Join(slugs, ", "))
	}
	return slug, nil
}

// splitWorkflow takes the workflow off the front of the arguments, where the
// only one may be left out.
func (a *app) splitWorkflow(args []string) (slug string, rest []string, err error) {
	slugs, err := a.workflows()
	if err != nil {
		return "", nil, err
	}
	if len(slugs) == 1 && optional(args) != slugs[0] {
		return slugs[0], args, nil
	}
	slug, err = a.workflow(optional(args))
	return slug, args[min(1, len(args)):], err
}
