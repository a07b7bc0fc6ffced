package yamldoc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/diag"
)

// The codes that a Reader reports by itself.
const (
	CodeSyntax     = "file.syntax"
	CodeUnknownKey = "key.unknown"
	CodeInvalid    = "value.invalid"
)

// MaxFindings is how many findings of one code a Reader keeps.
const MaxFindings = 1000

// A Reader collects what is wrong with one file while its fields are read.
//
//	reader := yamldoc.Reader{File: name}
//	root := reader.Parse(text).Mapping("host", "port")
//	host := root.Get("host").Required().Text()
//	port, given := root.Get("port").Int(1)
//	err := reader.Err()
type Reader struct {
	File string

	findings []diag.Diagnostic
	counts   map[string]int
	text     string
	lines    [][]rune // of text, made on first use
}

// Parse returns the root of a document that must be a mapping. If it is not, or
// does not parse, that is reported and the root is not Present.
func (r *Reader) Parse(text string) *Field {
	r.Keep(text)
	node, err := Parse(text)
	broken := &Field{reader: r}
	var syntax *Error
	switch {
	case errors.As(err, &syntax):
		broken.at = syntax.Position
		broken.Errorf(CodeSyntax, "The YAML does not parse: %s.", syntax.Reason)
	case node.Kind == Null:
		broken.Errorf(CodeSyntax, "The document is empty; it must be a mapping of keys to values.")
	case node.Kind != Mapping:
		broken.at = node.Position
		broken.Errorf(CodeSyntax, "The document must be a mapping of keys to values, got %s.", node.Describe())
	default:
		return r.Root(node)
	}
	return broken
}

// Root starts reading at a node of any kind.
func (r *Reader) Root(node *Node) *Field {
	return &Field{Node: node, reader: r, at: node.Position, keyAt: node.Position}
}

// Diagnostics returns the findings by line, then code.
func (r *Reader) Diagnostics() []diag.Diagnostic {
	return slices.SortedStableFunc(slices.Values(r.findings), func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Code, b.Code))
	})
}

// Err returns the errors, one a line as "file:line:column: message", or nil.
func (r *Reader) Err() error {
	var all []error
	for _, d := range r.Diagnostics() {
		if d.Severity == diag.Error {
			all = append(all, fmt.Errorf("%s: %s", d.Place(), d.Message))
		}
	}
	return errors.Join(all...)
}

// Errorf reports an error at the field.
func (f *Field) Errorf(code, format string, args ...any) {
	for failed := f; failed != nil; failed = failed.parent {
		failed.failed = true
	}
	f.report(diag.Error, code, format, args...)
}

// Warnf reports a warning at the field.
func (f *Field) Warnf(code, format string, args ...any) {
	f.report(diag.Warning, code, format, args...)
}

func (f *Field) report(severity diag.Severity, code, format string, args ...any) {
	r := f.reader
	if r.counts == nil {
		r.counts = map[string]int{}
	}
	if r.counts[code]++; r.counts[code] > MaxFindings {
		return
	}
	r.findings = append(r.findings, diag.Diagnostic{
		Severity: severity, Code: code, Message: fmt.Sprintf(format, args...),
		File: r.File, Field: f.Path(), Line: f.at.Line, Column: f.at.Column,
	})
}
