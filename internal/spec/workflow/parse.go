package workflow

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// Parse reads the texts of workflow.yaml and WORKFLOW.md and reports all it
// finds in one pass. The Workflow is nil exactly when an error keeps it from
// loading; some errors, and all warnings, do not.
func Parse(slug, yamlText, prose string) (*Workflow, []diag.Diagnostic) {
	return parse(slug, yamlText, prose, nil).result()
}

type parser struct {
	*Document
	w         *Workflow
	hostKeys  []string
	stateList *yamldoc.Field
	slugs     []string
	triggers  map[string]*Trigger
	owners    map[string]*State // of locked variables
	notBy     []*yamldoc.Field  // the items of every notBy
	// startsUnclear is set if a malformed part may hold a trigger.
	startsUnclear bool
}

var rootKeys = []string{
	"title", "originalSlug", "instructions", "disabled", "runtime", "budget", "settings", "tests",
	"tools", "skills", "mounts", "extensions", "metadata", "facts", "states",
}

func parse(slug, yamlText, prose string, hostKeys []string) *Document {
	d := &Document{reader: yamldoc.Reader{File: File(slug, SpecFile)}, outlines: map[*State]*outline{}, places: map[string][]yamldoc.Position{}}
	if d.root = d.reader.Parse(yamlText); !d.root.Present() {
		return d
	}
	d.Partial = &Workflow{Slug: slug, states: map[string]*State{}}
	p := parser{Document: d, w: d.Partial, hostKeys: hostKeys, triggers: map[string]*Trigger{}, owners: map[string]*State{}}
	if !ValidSlug(slug) {
		d.root.Get("workflow").At(yamldoc.Position{}).Errorf("slug.invalid", "The workflow's directory %s is not a slug (%s).", yamldoc.Quote(slug), SlugRule)
	}
	p.readProse(prose)
	p.readRoot(d.root.Mapping(rootKeys...))
	p.readStates(d.root.Get("states"))
	p.checkGraph()
	d.checkReferences(d.Expressions)
	if d.Loads = !slices.ContainsFunc(d.Diagnostics(), stopsLoading); d.Loads {
		p.w.Hash, p.w.Snapshot = hash(d.root.Node), d.root.Node.AppendJSON(nil)
	}
	return d
}

func (p *parser) readRoot(root *yamldoc.Field) {
	w := p.w
	w.Contract = readRuntime(root.Get("runtime"))
	w.Title = root.Get("title").Str()
	original := root.Get("originalSlug")
	if w.OriginalSlug = original.Text(); w.OriginalSlug != "" && !ValidSlug(w.OriginalSlug) {
		original.Invalidf("must be the name that the workflow's directory had at first (%s)", SlugRule)
	}
	instructions := root.Get("instructions")
	if w.Instructions = instructions.Text(); instructions.Missing() {
		instructions.Warnf("instructions.missing", "The workflow has no instructions; say there what holds in every state.")
	}
	if disabled := root.Get("disabled"); !disabled.Is(yamldoc.Null) {
		if w.Disabled, _ = disabled.Bool(); w.Disabled {
			disabled.Warnf("workflow.disabled", "The workflow is disabled: it refuses new turns and skips its cases.")
		}
	}
	if w.Contract == 1 || w.Contract == 2 {
		w.MaxModelCalls = defaultMaxModelCalls
	}
	if budget := root.Get("budget"); p.inContract(budget, 2, "A root budget") {
		budget = budget.Mapping("maxModelCalls", "maxConcurrentSessions")
		w.MaxModelCalls = intOr(budget.Get("maxModelCalls"), 1, w.MaxModelCalls)
		w.MaxConcurrentSessions = intOr(budget.Get("maxConcurrentSessions"), 1, 0)
	}
	if extensions := root.Get("extensions"); p.inContract(extensions, 2, "The extensions block") {
		w.HookKinds = extensions.Mapping("hooks").Get("hooks").Strings()
		p.Gaps.HookKinds = unclear(extensions)
	}
	w.Settings = readSettings(root.Get("settings"))
	w.Tests = readTests(root.Get("tests"))
	p.readFacts(root.Get("facts"))
	w.Access = p.readAccess(root, "allow_always", "forbid_always")
	p.grantDefaultTools(root.Get("tools").Get("allow_always"))
	root.Get("metadata").Mapping()
}

// hasContract reports whether the workflow may use what contract 2 or 3 brings.
func (p *parser) hasContract(contract int) bool {
	return p.w.Contract == 0 || max(p.w.Contract, 2) == contract
}

// inContract reports whether the declared contract allows a field. If the field
// is written but not allowed, it also reports an error.
func (p *parser) inContract(field *yamldoc.Field, contract int, what string) bool {
	if !field.Present() || p.hasContract(contract) {
		return true
	}
	field.AtKey().Errorf("key.contract", "%s belongs to contract %d, but runtime.version is %d. Remove it, or leave the version out to use both contracts.",
		what, contract, p.w.Contract)
	return false
}

func (p *parser) readProse(prose string) {
	prose = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(prose, "\uFEFF"), "\r\n", "\n"))
	if hasFrontmatter(prose) {
		p.aboutFiles = append(p.aboutFiles, diag.Diagnostic{
			Severity: diag.Error, Code: "file.frontmatter", File: File(p.w.Slug, ProseFile), Line: 1, Column: 1,
			Message: ProseFile + " opens with a frontmatter block. It holds only prose; move the keys to " + SpecFile + ".",
		})
	}
	p.w.Prose = strings.TrimSpace(withoutComments(prose))
}

func hasFrontmatter(prose string) bool {
	opened := false
	for line := range strings.Lines(prose) {
		switch fence := strings.TrimRight(line, " \t\n") == "---"; {
		case fence && opened:
			return true
		case !fence && !opened:
			return false
		}
		opened = true
	}
	return false
}

func withoutComments(prose string) string {
	var kept strings.Builder
	for {
		before, comment, _ := strings.Cut(prose, "<!--")
		_, after, closed := strings.Cut(comment, "-->")
		if !closed {
			return kept.String() + prose
		}
		kept.WriteString(before)
		prose = after
	}
}
