package workflow

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// maxInvariants bounds the work of each tool call, and of a proof.
const maxInvariants = 200

var (
	invariantKeys = []string{"tool", "paths", "mount", "when", "never", "onlyIn", "onlyAfter", "maxCalls", "require", "asked", "limit"}
	// misnamed lists likely misspellings of the file's name. Such a file would
	// be ignored although its author relies on it.
	misnamed = []string{InvariantsFile, InvariantsFile + ".txt", "invariants.yml", "invariant.yaml", "invariant.yml"}
)

// LoadInvariants reads only a workflow's invariants, of which there are none
// without the file. Use them only if there are no findings.
func LoadInvariants(authored fs.FS, slug string) ([]Invariant, []diag.Diagnostic) {
	d := Document{invariants: yamldoc.Reader{File: File(slug, InvariantsFile)}}
	invariants, _ := d.readInvariants(authored)
	return invariants, d.invariants.Diagnostics()
}

// addInvariants keeps a workflow from loading if its invariants do not, since it
// would run without them.
func (d *Document) addInvariants(authored fs.FS) {
	w := d.Partial
	d.invariants.File = File(w.Slug, InvariantsFile)
	before := len(d.Expressions)
	w.Invariants, d.InvariantFields = d.readInvariants(authored)
	d.checkReferences(d.Expressions[before:])
	d.Loads = d.Loads && d.invariants.Err() == nil
}

// readInvariants returns the well-formed rules, and the field of each.
func (d *Document) readInvariants(authored fs.FS) (invariants []Invariant, fields []*yamldoc.Field) {
	list := openInvariants(authored, &d.invariants)
	if list.Is(yamldoc.Null) {
		return nil, nil
	}
	if !list.Is(yamldoc.List) {
		list.Errorf(yamldoc.CodeSyntax, "The document must be a list of rules, each starting with '- ', got %s.", list.Node.Describe())
		return nil, nil
	}
	for i, item := range list.Items() {
		if i == maxInvariants {
			item.Errorf(yamldoc.CodeInvalid, "There are more rules than the limit of %d; one glob can name several tools.", maxInvariants)
			break
		}
		if invariant := d.readInvariant(item); !item.Failed() {
			invariants, fields = append(invariants, invariant), append(fields, item)
		}
	}
	return invariants, fields
}

// openInvariants returns null for a file that is missing, empty or unreadable.
func openInvariants(authored fs.FS, reader *yamldoc.Reader) *yamldoc.Field {
	none := reader.Root(&yamldoc.Node{})
	text, err := textfile.Read(authored, reader.File)
	if errors.Is(err, fs.ErrNotExist) {
		entries, _ := fs.ReadDir(authored, path.Dir(reader.File))
		for _, entry := range entries {
			if slices.Contains(misnamed, strings.ToLower(entry.Name())) {
				none.Errorf("file.missing", "%s would not be enforced. Make it a file named %s.", yamldoc.Quote(entry.Name()), InvariantsFile)
			}
		}
		return none
	} else if err != nil {
		none.Errorf(yamldoc.CodeSyntax, "The file cannot be read: %v.", err)
		return none
	}
	reader.Keep(text)
	node, err := yamldoc.Parse(text)
	if syntax, broken := errors.AsType[*yamldoc.Error](err); broken {
		none.At(syntax.Position).Errorf(yamldoc.CodeSyntax, "The YAML does not parse: %s.", syntax.Reason)
		return none
	}
	return reader.Root(node)
}

func (d *Document) readInvariant(item *yamldoc.Field) Invariant {
	item.Mapping(invariantKeys...)
	rule := Invariant{Line: item.Position().Line}
	tool, paths, mount := item.Get("tool"), item.Get("paths"), item.Get("mount")
	rule.Tool, _ = readValid(tool, func(name string) bool { return name != "" && name == strings.TrimSpace(name) }, "a tool's name or a glob, without space at either end")
	checkPlainGlob(tool, rule.Tool)
	rule.Mount, _ = readMount(mount)
	for _, field := range someOf(paths, "glob") {
		rule.Paths = append(rule.Paths, field.Text())
		checkPlainGlob(field, rule.Paths[len(rule.Paths)-1])
	}

	never, onlyIn, onlyAfter, maxCalls := item.Get("never"), item.Get("onlyIn"), item.Get("onlyAfter"), item.Get("maxCalls")
	rule.Never, rule.Asked = readTrue(never), readTrue(item.Get("asked"))
	for _, field := range someOf(onlyIn, "state") {
		rule.OnlyIn = append(rule.OnlyIn, field.Text())
	}
	for i, field := range someOf(onlyAfter, "approval") {
		field.Mapping("state", "edge")
		approval := Approval{State: field.Get("state").Required().Text(), Edge: field.Get("edge").Required().OneOf("approve", "reject", "refine")}
		if i == 0 {
			rule.OnlyAfter = approval
		} else if !slices.Contains(rule.Approvals(), approval) {
			rule.OrAfter = append(rule.OrAfter, approval)
		}
	}
	rule.MaxCalls, _ = maxCalls.Int(1)
	rule.When, rule.Require = d.readConditions(item.Get("when"), callRoots), d.readConditions(item.Get("require"), callRoots)
	rule.Limit = d.readLimit(item.Get("limit"))

	aboutCalls := rule.Require != nil || rule.Asked || rule.Limit != nil
	switch limited := onlyIn.Present() || onlyAfter.Present() || aboutCalls; {
	case item.Failed():
	case tool.Present() == mount.Present():
		item.Errorf("invariant.shape", "A rule is about either a tool or a mount; give it one of those two keys.")
	case never.Present() == limited:
		item.Errorf("invariant.shape", "A rule needs either 'never: true', or else at least one of onlyIn, onlyAfter, require, asked and limit.")
	case maxCalls.Present() && !onlyAfter.Present():
		maxCalls.AtKey().Errorf("invariant.shape", "maxCalls bounds the use of an approval, so it needs onlyAfter.")
	case mount.Present() && (paths.Present() || maxCalls.Present() || rule.When != nil || aboutCalls):
		item.Errorf("invariant.shape", "Only a rule about a tool takes paths, when, maxCalls, require, asked or limit; write { tool: '*', paths: %s }.", yamldoc.Quote(rule.Mount+"/**"))
	}
	return rule
}

func readTrue(field *yamldoc.Field) bool {
	isTrue := field.Node.Value() == true
	if field.Present() && !isTrue {
		field.Expected("true, or be left out")
	}
	return isTrue
}

// someOf returns a field's one or many items. It refuses an empty list, which would read as no limit at all.
func someOf(field *yamldoc.Field, what string) []*yamldoc.Field {
	if field.Is(yamldoc.List) && len(field.Node.Items) == 0 {
		field.Invalidf("must hold at least one %s", what)
	}
	return field.OneOrMany()
}

func checkPlainGlob(field *yamldoc.Field, pattern string) {
	if strings.Contains(pattern, "${{") {
		field.Errorf("guard.reference", "The glob %s holds a reference, and an invariant cannot depend on a variable.", yamldoc.Quote(pattern))
	} else if err := glob.Validate(pattern); err != nil {
		field.Errorf("guard.glob", "The glob %s is malformed: %v.", yamldoc.Quote(pattern), err)
	}
}
