package release

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// The directions of a change. What cannot be shown narrower is Widened, and
// Changed is for what bears on no permission, such as instructions.
const (
	Widened  = "widened"
	Narrowed = "narrowed"
	Changed  = "changed"
)

var directions = []string{Widened, Narrowed, Changed}

// A PermissionDiff is what one version may do differently from another.
type PermissionDiff struct {
	// Widens is true if any change is widened.
	Widens bool `json:"widens"`
	// Changes go by workflow and then by state, with the workspace's own last.
	Changes []PermissionChange `json:"changes" nullable:"false"`
}

// A PermissionChange is one difference.
type PermissionChange struct {
	// Workflow is empty for what all workflows share, and State for what all states do.
	Workflow  string `json:"workflow,omitempty"`
	State     string `json:"state,omitempty"`
	Kind      string `json:"kind" enum:"workflow,state,route,bypass,trigger,tool,guard,delegation,denial,skill,mount,approvers,evidence,hook,grader,script,variable,limit,invariant,fact,approval,connection,model,prompt,file"`
	Direction string `json:"direction" enum:"widened,narrowed,changed"`
	// Message is one sentence.
	Message string `json:"message"`
	// Path shows a bypass.
	Path *Path `json:"path,omitempty"`

	// retimes is set for a schedule's new time.
	retimes bool
}

// GivesNoPower reports whether a widening only changes when a schedule fires or which model is the default.
// It needs a review, but every call is allowed or refused as before.
func GivesNoPower(c PermissionChange) bool {
	return c.retimes || c.Kind == "model" && c.Workflow == ""
}

// A comparison collects the changes of one workflow, or of the workspace.
type comparison struct {
	before, after *tree
	slug          string
	old, new      *loadedWorkflow
	// state is the one being compared.
	state   string
	changes []PermissionChange
	// err is the first failure to read a file or finish a search.
	err error
}

// fail remembers the first error. The comparison goes on, but its result is thrown away.
func (c *comparison) fail(errs ...error) {
	for _, err := range errs {
		if c.err == nil {
			c.err = err
		}
	}
}

func (c *comparison) add(direction, kind, format string, args ...any) {
	c.changes = append(c.changes, PermissionChange{Workflow: c.slug, State: c.state, Kind: kind, Direction: direction, Message: fmt.Sprintf(format, args...)})
}

// Compare lists what after widens, narrows or otherwise changes.
func Compare(before, after fs.FS, host Host) (PermissionDiff, error) {
	var trees [2]*tree
	var slugs [2]map[string]bool
	for i, files := range []fs.FS{before, after} {
		listed, err := workflow.List(files)
		if err == nil {
			trees[i], err = openTree(files, host)
		}
		if err != nil {
			return PermissionDiff{}, err
		}
		trees[i].slugs, slugs[i] = listed, setOf(listed)
	}
	diff := PermissionDiff{Changes: []PermissionChange{}}
	for _, slug := range append(union(slugs[0], slugs[1]), "") {
		c := &comparison{before: trees[0], after: trees[1], slug: slug}
		if slug == "" {
			c.workspace()
		} else {
			c.workflow(slugs[0][slug], slugs[1][slug])
		}
		if c.fail(c.after.spend(0)); c.err != nil {
			return PermissionDiff{}, c.err
		}
		diff.Changes = append(diff.Changes, c.sorted()...)
	}
	diff.Widens = slices.ContainsFunc(diff.Changes, func(c PermissionChange) bool { return c.Direction == Widened })
	return diff, nil
}

// sorted has the states in written order and the removed ones last, each with its widenings first.
func (c *comparison) sorted() []PermissionChange {
	order := map[string]int{}
	if c.new != nil && c.new.Workflow != nil {
		for i, state := range c.new.States {
			order[state.Slug] = i + 1
		}
	}
	for _, change := range c.changes {
		if change.State != "" && order[change.State] == 0 {
			order[change.State] = len(order) + 1
		}
	}
	slices.SortStableFunc(c.changes, func(a, b PermissionChange) int {
		return cmp.Or(order[a.State]-order[b.State], slices.Index(directions, a.Direction)-slices.Index(directions, b.Direction))
	})
	return c.changes
}

func (c *comparison) workflow(existed, exists bool) {
	c.old, c.new = c.before.load(c.slug), c.after.load(c.slug)
	switch {
	case !exists:
		c.add(Narrowed, "workflow", "The workflow is removed.")
	case c.new.Workflow == nil:
		if !existed || c.old.Workflow != nil || c.edited(workflow.File(c.slug, workflow.SpecFile)) {
			first := c.new.errors[0]
			c.add(Widened, "workflow", "The workflow does not load, so it cannot be compared. %s: %s", first.Place(), first.Message)
		}
	case c.old.Workflow == nil:
		how := "is new"
		if existed {
			how = "did not load before, so all of it is new"
		}
		c.add(Widened, "workflow", "The workflow %s, with %s.", how, counted("the tool", c.new.GrantedTools()))
		c.invariants(invariantsIn(c.before.files, c.slug))
	default:
		const passes = 10 // over each state's share, some of which allocate
		if c.err = c.after.spend(passes * max(len(c.old.States), len(c.new.States)) * max(c.old.weight, c.new.weight)); c.err != nil {
			return
		}
		c.root()
		c.states()
		c.bypasses()
		if c.state = ""; len(c.changes) == 0 && c.old.Hash != c.new.Hash {
			c.add(Changed, "workflow", "%s is edited, in nothing that bears on a permission.", workflow.SpecFile)
		}
		c.actingCases()
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// missing returns the names that others lacks, once each.
func missing(names, others []string) (left []string) {
	seen := setOf(others)
	for _, name := range names {
		if !seen[name] {
			left, seen[name] = append(left, name), true
		}
	}
	return left
}

// listed joins names, and counts those that would make a long line.
func listed(names []string) string {
	const most = 12
	switch n := len(names); {
	case n > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), n-most)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return strings.Join(names, "")
}

// counted returns "the tool a", "the tools a and b" or "no tools".
func counted(noun string, names []string) string {
	switch len(names) {
	case 0:
		return "no " + strings.TrimPrefix(noun, "the ") + "s"
	case 1:
		return noun + " " + names[0]
	}
	return noun + "s " + listed(names)
}
