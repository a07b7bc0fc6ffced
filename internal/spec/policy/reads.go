package policy

import (
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The rules in this file apply read_file's limits to every tool, so that a closed file cannot
// be searched, copied, moved, edited, run or sent somewhere instead.

// readArgs returns the path arguments through which a tool gets at a file's
// content. A tool that removes one path and writes another moves the content.
func readArgs(tool Tool) (args []PathArg) {
	writes := slices.ContainsFunc(tool.Paths, func(arg PathArg) bool { return arg.Access == Write })
	for _, arg := range tool.Paths {
		switch {
		case arg.Access == Read, arg.Access == Execute, arg.Access == Remove && writes,
			arg.Access == Search && tool.Name != workflow.ToolGlob, // glob shows only names
			tool.Name == workflow.ToolEditFile:                     // its answer tells whether a text is there
			args = append(args, arg)
		}
	}
	return args
}

// Reads reports whether a tool gets at the content of the file that an argument names.
func Reads(tool Tool, arg PathArg) bool { return slices.Contains(readArgs(tool), arg) }

// alwaysReads reports whether every call of a tool reads a file. That is known
// only of the built-in tools: a host's may take its path as an option.
func alwaysReads(tool string) bool { return len(readArgs(Builtin(tool))) > 0 }

// pathsRead returns the paths that the call names in order to read them.
func (d *decision) pathsRead() (paths []namedPath) {
	for _, arg := range readArgs(d.Tool) {
		var found reading
		found.follow(d.Args, value.Path{arg.Name})
		for _, written := range found.texts {
			canonical, _ := Canonical(written) // a path that climbs out is blocked by an earlier rule
			paths = append(paths, namedPath{arg, written, canonical})
		}
	}
	return paths
}

func readCall(path string) *Call {
	return &Call{Tool: Builtin(workflow.ToolReadFile), Args: map[string]any{filePathArg: path}}
}

// A readDenial is a denial that can match a call of read_file.
type readDenial struct {
	*entry
	// rule is the id of the refusal, and by names the list's owner.
	rule, by  string
	variables map[string]any
	// up is above 0 for an ancestor's denial, whose variables the caller must not see.
	up int
}

func (d *decision) readDenials() (found []readDenial) {
	add := func(l *lists, from readDenial) {
		for from.entry = range l.denials(Builtin(workflow.ToolReadFile)) {
			found = append(found, from)
		}
	}
	add(d.policy.root, readDenial{rule: RuleForbidden, by: noState.name(), variables: d.Variables})
	if d.Caller != Hook {
		add(d.state.lists, readDenial{rule: RuleForbiddenHere, by: d.state.name(), variables: d.Variables})
	}
	for below, a := range d.policy.ancestors {
		add(a.lists, readDenial{rule: RuleForbidden, by: a.name(), variables: a.variables, up: below + 1})
	}
	return found
}

func (d *decision) closes(r readDenial, path string) bool {
	read := readCall(path)
	denied, _ := r.denies(read, r.variables)
	if denied && len(r.written.When) > 0 {
		denied, _ = d.scope(r.up, read.Args).mayHold(r.written.When)
	}
	return denied
}

// closesFiles reports whether a denial is of read_file, and looks at nothing but its path.
func (e *entry) closesFiles() bool {
	return e.tool == workflow.ToolReadFile && len(e.pathGuards(Builtin(e.tool))) == len(e.guards)
}

// closedFiles blocks a call that reads a file which is denied to read_file.
func (d *decision) closedFiles() *Verdict {
	if d.Tool.Name == workflow.ToolReadFile || len(d.Tool.Paths) == 0 {
		return nil
	}
	paths := d.pathsRead()
	for _, denial := range d.readDenials() {
		if denial.unguarded() && (len(paths) > 0 || alwaysReads(d.Tool.Name)) {
			return d.block(denial.rule, nil, "%s forbids read_file, so no tool may read a file. Go on without it.", denial.by)
		}
		for i, p := range paths {
			if !d.closes(denial, p.canonical) {
				continue
			}
			if _, unresolved := denial.resolve(Builtin(workflow.ToolReadFile), denial.variables); unresolved != nil && denial.up == 0 {
				return d.block(denial.rule, &paths[i], "a denial of reading in %s cannot be checked, because %v. It applies until the variable has a usable value.", denial.by, unresolved)
			}
			return d.block(denial.rule, &paths[i], "%s forbids reading this path, with any tool. Go on without it.", denial.by)
		}
	}
	return nil
}

// readsDenied reports whether an unguarded denial of read_file closes every file in a state.
func (p *Policy) readsDenied(s *state) bool {
	return p.deniesOutright(s, Builtin(workflow.ToolReadFile))
}

// followsReadFile lists the tools that a narrow grant of read_file also limits.
var followsReadFile = []string{workflow.ToolGrep, workflow.ToolCopyFile, workflow.ToolMoveFile, workflow.ToolEditFile, SearchKnowledge}

// guardsOwnReads reports whether the grant of one of those tools says which files it may read.
func (e *entry) guardsOwnReads() bool {
	if e.tool == SearchKnowledge {
		return e.hasPaths()
	}
	return e.guardsPath(readArgs(Builtin(e.tool))[0].Name)
}

// narrowReadGrants returns read_file's grants in a state, if all of them limit its path, have conditions or ask.
func (p *Policy) narrowReadGrants(s *state) []*entry {
	grants := p.effective(s, workflow.ToolReadFile)
	if !all(grants, func(e *entry) bool { return e.guardsPath(filePathArg) || e.conditional() }) {
		return nil
	}
	return grants
}

// follows reports whether a grant may read only what read_file may. That is so for a file tool's
// grant that has no guard on what it reads, if read_file's grants have one.
func (p *Policy) follows(s *state, e *entry) bool {
	return slices.Contains(followsReadFile, e.tool) && len(p.narrowReadGrants(s)) > 0 && !e.guardsOwnReads()
}

// grantedToRead returns a function that says which paths the call's grants let it read.
// It returns nil if read_file's grants do not limit the call.
func (d *decision) grantedToRead() func(path string) bool {
	if d.Caller == Hook || !slices.Contains(followsReadFile, d.Tool.Name) {
		return nil
	}
	if d.Tool.Name == SearchKnowledge && len(d.Tool.Paths) == 0 {
		return d.grantedToFind()
	}
	limited := false
	for _, e := range d.policy.effective(d.state, d.Tool.Name) {
		if d.policy.follows(d.state, e) {
			limited = true
		} else if admitted, _, _ := d.admittedBy(e, ""); admitted {
			return nil
		}
	}
	if !limited {
		return nil
	}
	return d.grantedToReadFile()
}

// grantedToReadFile returns a function that says which paths read_file's narrow grants open.
func (d *decision) grantedToReadFile() func(path string) bool {
	var grants []func(path string) bool
	for _, e := range d.policy.narrowReadGrants(d.state) {
		matchers, unresolved := e.resolve(Builtin(workflow.ToolReadFile), d.Variables)
		grants = append(grants, func(path string) bool {
			if matches := Within(path, Scratchpad) || unresolved == nil && matchPath(matchers, path); !matches || !e.conditional() {
				return matches
			}
			args := readCall(path).Args
			return d.scope(0, args).require(e.written.When) == nil && !d.asks(e, args)
		})
	}
	return func(path string) bool {
		return Within(path, LargeResults) || Within(path, History) ||
			slices.ContainsFunc(grants, func(opens func(string) bool) bool { return opens(path) })
	}
}

// ungrantedFiles blocks a file tool that reads past read_file's grants. A search
// is not blocked: it leaves those files out.
func (d *decision) ungrantedFiles() *Verdict {
	granted := d.grantedToRead()
	if granted == nil {
		return nil
	}
	for _, p := range d.pathsRead() {
		if p.Access != Search && !granted(p.canonical) {
			grants := d.policy.narrowReadGrants(d.state)
			if slices.ContainsFunc(grants, func(e *entry) bool { return e.written.Ask != nil }) {
				return d.block(RuleNotAllowed, &p, "it reads only what read_file may read without a person's approval. Use read_file.")
			}
			return d.block(RuleNotAllowed, &p, "it reads only what read_file may, and %s allows that only where %s.",
				d.state.name(), describeGrants(grants, Builtin(workflow.ToolReadFile), d.Variables))
		}
	}
	return nil
}

// Readable returns a function that says, by canonical path, which files an allowed call may read. It covers the
// files that Decide did not see: those that a search comes across, and those that a call attaches.
func (p *Policy) Readable(call Call) func(path string) bool {
	d := p.located(call)
	closedNow := d.closedByConditions(Builtin(workflow.ToolReadFile))
	visible, denials, granted, closed := p.Visible(call), d.readDenials(), d.grantedToRead(), d.unreadableByInvariants()
	var decided set
	for _, named := range d.pathsRead() {
		if named.Access != Search {
			decided.add(named.canonical)
		}
	}
	return func(path string) bool {
		return decided[path] || visible(path) && (granted == nil || granted(path)) &&
			!closed.match(path) && !closedNow(path) &&
			all(denials, func(denial readDenial) bool { return !d.closes(denial, path) })
	}
}

// ReadsPastReadFile compares a state in two versions of a workflow. It lists the file tools that read_file's grants
// limited in old and no longer limit in p. Comparing each tool's own grants would not show that.
func (p *Policy) ReadsPastReadFile(old *Policy, state string) (tools []string) {
	was, is := old.state(state), p.state(state)
	if len(p.effective(is, workflow.ToolReadFile)) > 0 && p.narrowReadGrants(is) == nil {
		return nil // read_file's own grant has widened, which says it all
	}
	for _, tool := range followsReadFile {
		before, after := old.effective(was, tool), p.effective(is, tool)
		isNew := func(e *entry) bool {
			return !p.follows(is, e) && (len(before)*len(after) > MaxPairs || !slices.ContainsFunc(before, func(earlier *entry) bool {
				return !old.follows(was, earlier) && GrantWithin(e.written, earlier.written)
			}))
		}
		if slices.ContainsFunc(before, func(e *entry) bool { return old.follows(was, e) }) && slices.ContainsFunc(after, isNew) && p.Offers(state, Builtin(tool)) {
			tools = append(tools, tool)
		}
	}
	return tools
}
