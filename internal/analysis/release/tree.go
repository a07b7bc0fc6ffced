// Package release implements verify and diff, which check a version from its files alone. Verify proves that the
// invariants hold on every path (verify*.go). Compare lists what the version may do that the last one could not
// (diff*.go and bypass.go). Both load workflows with tree.go and find paths with search.go.
package release

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/logic"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const mountsFolder = ".archmax/mounts"

// A Host lists what the host provides to a workspace. The zero Host suits the command line and the
// server. The workspace's own mounts are then read from its files, and any other mount that a workflow
// names is assumed to be governed and writable, as a Storage folder is.
type Host struct {
	Mounts []policy.Mount
	Tools  []engine.Tool
	// MaxDepth is how deep sub-workflows nest; 0 is the engine's default.
	MaxDepth int
}

// A tree is one version of a workspace. It reads each workflow once.
type tree struct {
	files fs.FS
	host  Host
	// slugs lists its workflows. Only Compare sets it.
	slugs     []string
	mounts    []policy.Mount
	skills    []policy.Skill
	workflows map[string]*loadedWorkflow
	digests   map[string]string
	steps     int
	totals    map[*workflow.Limit]string
	prover    logic.Prover
}

// A loadedWorkflow is a workflow with its policy. If it does not load, Workflow is nil and errors says why.
type loadedWorkflow struct {
	*workflow.Workflow
	policy *policy.Policy
	errors []diag.Diagnostic
	// weight is the cost, in steps, of the grants that all of its states share.
	weight int
}

// maxSteps bounds the work on one tree, which is its states times its
// workflow-wide grants times its rules. A step looks at one grant, one glob or one part of a condition.
const maxSteps = 50_000_000

// ErrTooLarge means that a tree would take too long to verify or compare.
var ErrTooLarge = fmt.Errorf("the workflows take more than the limit of %d steps to follow; use fewer invariants, simpler conditions, or fewer grants that hold in every state", maxSteps)

func (t *tree) spend(steps int) error {
	if t.steps += steps; t.steps+t.prover.Steps > maxSteps {
		return ErrTooLarge
	}
	return nil
}

// possible reports whether some call might make all the claims true. Past maxSteps it always
// says yes, and the next spend fails.
func (t *tree) possible(claims ...logic.Claim) bool {
	return t.spend(0) != nil || t.prover.Possible(claims...)
}

func weightOf(access workflow.Access) int {
	weight := len(access.AllowTools) + len(access.AllowSkills)
	for _, entry := range access.AllowTools {
		weight += len(entry.Patterns())
	}
	return weight
}

func openTree(files fs.FS, host Host) (*tree, error) {
	own, err := workspace.Open(workspace.DefaultMounts(files), nil)
	if err != nil {
		return nil, err
	}
	remote, err := readSettings(files, mountsFolder)
	if err != nil {
		return nil, err
	}
	host.MaxDepth = cmp.Or(host.MaxDepth, engine.DefaultMaxDepth)
	host.Tools = slices.Concat(host.Tools, uploadingTools(files))
	t := &tree{files: files, host: host, mounts: host.Mounts, skills: own.Skills(), workflows: map[string]*loadedWorkflow{}, digests: map[string]string{}, totals: map[*workflow.Limit]string{}}
	if t.mounts == nil {
		t.mounts = own.Mounts()
	}
	for _, file := range union(remote, nil) {
		if name, isMount := strings.CutSuffix(file, ".yml"); isMount {
			t.mounts = append(slices.Clip(t.mounts), policy.Mount{Name: name, Governed: true, Writable: remote[file].keys["readOnly"] != true})
		}
	}
	return t, nil
}

func (t *tree) load(slug string) *loadedWorkflow {
	if known := t.workflows[slug]; known != nil {
		return known
	}
	m := &loadedWorkflow{}
	m.Workflow, m.errors = workflow.Load(t.files, slug)
	m.errors = slices.DeleteFunc(m.errors, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
	if m.Workflow != nil {
		host := t.assumedHost(m.Workflow)
		m.policy, m.weight = policy.New(m.Workflow, host), len(host.Mounts)+weightOf(m.Access)
	}
	t.workflows[slug] = m
	return m
}

// assumedHost describes a host that has every skill and mount that w is granted.
func (t *tree) assumedHost(w *workflow.Workflow) policy.Host {
	host := policy.Host{Mounts: slices.Clone(t.mounts), Skills: slices.Clone(t.skills), AlwaysOn: engine.AlwaysOn(t.host.Tools)}
	mounts, skills := map[string]bool{}, map[string]bool{}
	for _, mount := range t.mounts {
		mounts[mount.Name] = true
	}
	for _, skill := range t.skills {
		skills[skill.Slug] = true
	}
	assume := func(access workflow.Access) {
		for _, grant := range access.AllowMounts {
			if !mounts[grant.Mount] {
				host.Mounts, mounts[grant.Mount] = append(host.Mounts, policy.Mount{Name: grant.Mount, Governed: true, Writable: true}), true
			}
		}
		for _, slug := range access.AllowSkills {
			if !skills[slug] {
				host.Skills, skills[slug] = append(host.Skills, policy.Skill{Slug: slug, Dir: policy.SkillsDir + "/" + slug}), true
			}
		}
	}
	assume(w.Access)
	for _, state := range w.States {
		assume(state.Access)
	}
	return host
}

// callable returns the workflow that a delegation tool runs, and where it starts.
func (t *tree) callable(tool string) (*loadedWorkflow, *workflow.Trigger) {
	if slug, delegates := workflow.DelegationTarget(tool); delegates {
		if m := t.load(slug); m.Workflow != nil {
			return m, m.Trigger(workflow.ManualTrigger)
		}
	}
	return nil, nil
}

// tool returns a tool with its path arguments, as far as those are known.
func (t *tree) tool(name string) policy.Tool {
	tool := policy.Builtin(name)
	if _, manual := t.callable(name); manual != nil {
		return engine.DelegationTool(name, manual)
	}
	for _, own := range t.host.Tools {
		if own.Name == name {
			tool.Paths = append(slices.Clip(tool.Paths), own.Paths...)
		}
	}
	return tool
}

// union returns the keys of both maps, sorted.
func union[V any](a, b map[string]V) (keys []string) {
	for _, m := range [...]map[string]V{a, b} {
		for key := range m {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
