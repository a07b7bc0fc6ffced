package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A delegate is a workflow that another may call as a tool.
type delegate struct {
	slug string
	// starts means that the tool starts a session which runs by itself.
	starts bool
	// workflow is nil if it does not load. manual is nil if it has no manual trigger, and so cannot be called.
	workflow *workflow.Workflow
	manual   *workflow.Trigger
}

// delegateTools returns a tool for each workflow that w's grants name.
func (e *Engine) delegateTools(w *workflow.Workflow) []*tool {
	var tools []*tool
	for _, name := range w.GrantedTools() {
		if slug, ok := workflow.DelegationTarget(name); ok {
			target := &delegate{slug: slug, starts: workflow.Starts(name)}
			if target.workflow, _ = e.workflow(slug); target.workflow != nil {
				target.manual = target.workflow.Trigger(workflow.ManualTrigger)
			}
			tools = append(tools, target.tool(name))
		}
	}
	return tools
}

// DelegationTool describes to the policy the tool that calls a workflow with this manual trigger.
func DelegationTool(name string, manual *workflow.Trigger) policy.Tool {
	tool := policy.Tool{Name: name}
	for _, param := range manual.Requires {
		if param.Type == workflow.TypeFile {
			tool.Paths = append(tool.Paths, policy.PathArg{Name: param.Name, Access: policy.Read})
		}
	}
	return tool
}

func (d *delegate) tool(name string) *tool {
	t := &tool{Tool: policy.Tool{Name: name}, delegate: d, changes: true, run: runChild}
	if d.starts {
		t.lane, t.run = orderedLane, runStart
	}
	if d.manual == nil {
		return t // without a spec it is never offered
	}
	t.Tool = DelegationTool(t.Name, d.manual)
	about := fmt.Sprintf("the workflow '%s'", d.slug)
	if !blank(d.workflow.Title) {
		about += " (" + d.workflow.Title + ")"
	}
	if d.starts {
		t.spec = d.startSpec(name, about)
		return t
	}
	t.spec = &model.Tool{Name: t.Name, Parameters: d.manual.Requires.Schema(), Description: paragraphs(
		d.manual.Description, "Runs "+about+" in a session of its own, which sees only the arguments you give it.",
		section("It takes", paramLines(d.manual.Requires)...), section("It returns", paramLines(d.manual.Returns)...),
	)}
	return t
}

// runsChild reports whether the tool runs a sub-workflow.
func (t *tool) runsChild() bool { return t.delegate != nil && !t.delegate.starts }

// numberChild gives a call to a sub-workflow the next number among the session's children.
func (r *run) numberChild(c *change, call *call) {
	if call.tool != nil && call.tool.runsChild() {
		call.dispatch = int(r.dispatched.Add(1))
		c.store(session.Entry{Dispatched: call.dispatch})
	}
}

// checkDelegation refuses a call to a sub-workflow that must not be started.
func (r *run) checkDelegation(c *call) (policy.Verdict, bool) {
	d, chain := c.tool.delegate, r.lineage()
	refuse := func(kind, format string, args ...any) (policy.Verdict, bool) {
		return policy.Verdict{Rule: kind, Reason: fmt.Sprintf("the workflow '%s' was not started (%s): %s.", d.slug, kind, fmt.Sprintf(format, args...))}, false
	}
	switch limit := r.engine.config.MaxDepth; {
	case slices.Contains(chain, d.slug):
		return refuse("cycle", "it is already running in the chain %s", strings.Join(chain, " → "))
	case len(chain) > limit:
		return refuse("depth-exceeded", "sub-workflows nest at most %d deep", limit)
	case d.workflow == nil:
		return refuse("unknown-workflow", "it does not exist or does not load")
	case d.manual == nil:
		return refuse("not-delegatable", "it has no '%s' trigger", workflow.ManualTrigger)
	case d.workflow.Disabled:
		return refuse("disabled", "it starts no turns")
	}
	if d.starts {
		if kind, problem := r.checkStart(c); kind != "" {
			return refuse(kind, "%s", problem)
		}
	}
	for _, param := range d.manual.Requires {
		if _, given := c.args[param.Name]; !given {
			return refuse("missing-param", "'%s' is required", param.Name)
		}
	}
	problems := unmet(d.manual.Requires, c.args, r.checkEnv(c.by.state.Slug, r.values()))
	seeds := Firing{Trigger: workflow.ManualTrigger, Variables: c.args}
	if err := errors.Join(seeds.normalize(), cleanTitle(maps.Clone(c.args))); err != nil {
		problems = append(problems, err.Error())
	}
	if len(problems) > 0 {
		return refuse("invalid-param", "%s", strings.Join(problems, "; "))
	}
	return policy.Verdict{}, true
}

// chain lists the workflows from the root session's to this one.
func (r *run) chain() []string {
	if r.parent == nil {
		return []string{r.Workflow.Slug}
	}
	return append(r.parent.chain(), r.Workflow.Slug)
}

// startChild opens a child's turn with a call's arguments, copying the files among them.
func (r *run) startChild(d *delegate, args map[string]any) opening {
	return func(ctx context.Context, child *run) error {
		if child.session.Status != "" { // the call had to wait
			return child.resume(ctx)
		}
		f, closeFiles, err := r.firingFor(d, args)
		if err != nil {
			return err
		}
		defer closeFiles()
		return child.openTurn(ctx, f)
	}
}

// firingFor turns a call's arguments into a firing, and opens the files among them.
func (r *run) firingFor(d *delegate, args map[string]any) (f Firing, closeFiles func(), err error) {
	f = Firing{Trigger: workflow.ManualTrigger, Variables: maps.Clone(args)}
	var opened []fs.File
	closeFiles = func() {
		for _, file := range opened {
			_ = file.Close() // it was only read
		}
	}
	for _, param := range d.manual.Requires {
		if path, _ := args[param.Name].(string); param.Type == workflow.TypeFile {
			file, err := r.tree.Open(strings.TrimPrefix(path, "/"))
			if err != nil {
				closeFiles()
				return f, nil, err
			}
			delete(f.Variables, param.Name)
			opened, f.Files = append(opened, file), append(f.Files, File{Variable: param.Name, Name: path, Content: file})
		}
	}
	return f, closeFiles, nil
}

// Inputs longer than these limits, in characters, are left out of the child's
// opening message. It reads them with archmax_get_variables.
const (
	maxOpeningValue = 200
	maxOpeningChars = 1000
)

// openingText follows lead with the inputs. It only names the files, which have no paths until they are attached.
func openingText(lead string, inputs map[string]any, files ...File) string {
	var shown, others []string
	for _, file := range files {
		others = append(others, file.Variable)
	}
	room := maxOpeningChars
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		_, scalar := value.Text(inputs[name])
		text := string(value.JSON(inputs[name]))
		line := name + ": " + text
		if !scalar || longerThan(text, maxOpeningValue) || longerThan(line, room) {
			others = append(others, name)
			continue
		}
		shown, room = append(shown, line), room-len([]rune(line))
	}
	text := paragraphs(lead, strings.Join(shown, "\n"))
	if len(others) > 0 {
		text = paragraphs(text, fmt.Sprintf("Read these inputs with %s: %s.", workflow.ToolGetVariables, strings.Join(others, ", ")))
	}
	return text
}
