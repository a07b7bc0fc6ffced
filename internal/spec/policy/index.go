package policy

import (
	"iter"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// everyTool, in a denial, stands for all tools but archmax_advance.
const everyTool = "*"

// lists is the workflow.Access of the workflow or of one state, indexed for quick look-up.
type lists struct {
	allow, forbid entries
	skillOrder    []string
	// conditional has the tools whose entries have conditions, or ask a person.
	conditional set

	allowSkills, forbidSkills             set
	allowMounts, readMounts, forbidMounts set
}

func (p *Policy) index(access workflow.Access) *lists {
	l := &lists{skillOrder: access.AllowSkills}
	for _, written := range access.AllowTools {
		l.allow.add(p.compile(written))
		p.granted.add(written.Tool)
	}
	for _, written := range access.ForbidTools {
		l.forbid.add(p.compile(written))
	}
	for _, entries := range [...][]*entry{l.allow.inOrder, l.forbid.inOrder} {
		for _, e := range entries {
			if e.conditional() {
				l.conditional.add(e.tool)
			}
		}
	}
	l.allowSkills.add(access.AllowSkills...)
	l.forbidSkills.add(access.ForbidSkills...)
	l.forbidMounts.add(access.ForbidMounts...)
	for _, grant := range access.AllowMounts {
		l.allowMounts.add(grant.Mount)
		p.grantedMounts.add(grant.Mount)
		switch grant.Access {
		case workflow.MountRead:
			l.readMounts.add(grant.Mount)
		case workflow.MountReadWrite:
			p.writtenMounts.add(grant.Mount)
		}
	}
	return l
}

// denials yields the entries that could deny a call of the tool.
func (l *lists) denials(tool Tool) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, name := range deniedAs(tool) {
			for _, e := range l.forbid.byTool[name] {
				if e.reaches(tool) && !yield(e) {
					return
				}
			}
		}
	}
}

// deniedAs returns the names under which a denial can apply to the tool.
func deniedAs(tool Tool) []string {
	names := []string{tool.Name, everyTool}
	if tool.Name == workflow.ToolAdvance {
		return names[:1]
	}
	return append(names, judgedAs(tool.Name)...)
}

// deniesOutright reports whether one of the tool's denials is unguarded, in
// constant time.
func (l *lists) deniesOutright(tool Tool) bool {
	return slices.ContainsFunc(deniedAs(tool), func(name string) bool {
		connections := l.forbid.open[name]
		return connections != nil && (tool.Connection == "" || connections[""] || connections[tool.Connection])
	})
}

type entries struct {
	inOrder []*entry
	byTool  map[string][]*entry
	// open has, by tool, the connections of its unguarded entries.
	open map[string]set
}

func (es *entries) add(e *entry) {
	if es.byTool == nil {
		es.byTool, es.open = map[string][]*entry{}, map[string]set{}
	}
	es.inOrder = append(es.inOrder, e)
	es.byTool[e.tool] = append(es.byTool[e.tool], e)
	if e.unguarded() {
		connections := es.open[e.tool]
		connections.add(e.connection)
		es.open[e.tool] = connections
	}
}

// A set stays nil while it is empty, as most are.
type set map[string]bool

func (s *set) add(names ...string) {
	for _, name := range names {
		if *s == nil {
			*s = set{}
		}
		(*s)[name] = true
	}
}

// A dirIndex finds what holds a path, by the longest match on whole segments.
type dirIndex[T any] struct {
	byName  map[string]T
	files   set // names that hold nothing but themselves
	longest int
}

func (d *dirIndex[T]) add(name string, holder T, file bool) {
	if d.byName == nil {
		d.byName = map[string]T{}
	}
	d.byName[name] = holder
	d.longest = max(d.longest, len(name))
	if file {
		d.files.add(name)
	}
}

func (d *dirIndex[T]) at(path string) (holder T, found bool) {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		if end > d.longest {
			continue
		}
		if holder, found := d.byName[path[:end]]; found && (end == len(path) || !d.files[path[:end]]) {
			return holder, true
		}
	}
	return holder, false
}
