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
	invariantKeys = []string{"tool", "paths", "mount", "never", "onlyIn", "onlyAfter", "maxCalls"}
	// misnamed lists likely misspellings of the file's name. Such a file would
	// be ignored although its author relies on it.
	misnamed = []string{InvariantsFile, InvariantsFile + ".txt", "invariants.yml", "invariant.yaml", "invariant.yml"}
)

// LoadInvariants reads only a workflow's invariants, of which there are none
// without the file. Use them only if there are no findings.
func LoadInvariants(authored fs.FS, slug string) ([]Invariant, []diag.Diagnostic) {
	reader := yamldoc.Reader{File: File(slug, InvariantsFile)}
	invariants, _ := readInvariants(authored, &reader)
	return invariants, reader.Diagnostics()
}

// addInvariants keeps a workflow from loading if its invariants do not, since it
// would run without them.
func (d *Document) addInvariants(authored fs.FS) {
	w := d.Partial
	d.invariants.File = File(w.Slug, InvariantsFile)
	w.Invariants, d.InvariantFields = readInvariants(authored, &d.invariants)
	d.Loads = d.Loads && d.invariants.Err() == nil
}

// readInvariants returns the well-formed rules, and the field of each.
func readInvariants(authored fs.FS, reader *yamldoc.Reader) (invariants []Invariant, fields []*yamldoc.Field) {
	list := openInvariants(authored, reader)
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
		if invariant := readInvariant(item); !item.Failed() {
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
	node, err := yamldoc.Parse(text)
	if syntax, broken := errors.AsType[*yamldoc.Error](err); broken {
		none.At(syntax.Position).Errorf(yamldoc.CodeSyntax, "The YAML does not parse: %s.", syntax.Reason)
		return none
	}
	return reader.Root(node)
}

func readInvariant(item *yamldoc.Field) Invariant {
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
	if rule.Never = never.Node.Value() == true; never.Present() && !rule.Never {
		never.Expected("true, or be left out")
	}
	for _, field := range someOf(onlyIn, "state") {
		rule.OnlyIn = append(rule.OnlyIn, field.Text())
	}
	onlyAfter.Mapping("state", "edge")
	rule.OnlyAfter = Approval{State: onlyAfter.Get("state").Required().Text(), Edge: onlyAfter.Get("edge").Required().OneOf("approve", "reject", "refine")}
	rule.MaxCalls, _ = maxCalls.Int(1)

	switch limited := onlyIn.Present() || onlyAfter.Present(); {
	case item.Failed():
	case tool.Present() == mount.Present():
		item.Errorf("invariant.shape", "A rule is about either a tool or a mount; give it one of those two keys.")
	case never.Present() == limited:
		item.Errorf("invariant.shape", "A rule needs either 'never: true', or else onlyIn, onlyAfter or both.")
	case maxCalls.Present() && !onlyAfter.Present():
		maxCalls.AtKey().Errorf("invariant.shape", "maxCalls bounds the use of an approval, so it needs onlyAfter.")
	case mount.Present() && (paths.Present() || maxCalls.Present()):
		item.Errorf("invariant.shape", "Only a rule about a tool takes paths or maxCalls; write { tool: '*', paths: %s }.", yamldoc.Quote(rule.Mount+"/**"))
	}
	return rule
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
