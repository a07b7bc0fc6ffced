package workflow

import (
	"slices"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// A Document is a workflow as far as it could be read, with the place of each
// part. An error or warning reported at one of its fields joins Diagnostics.
type Document struct {
	// Partial leaves out what is malformed, so it is for checking, never for
	// running. It is nil if a file is missing or does not parse.
	Partial *Workflow
	// Loads reports whether Partial is complete.
	Loads bool
	// Gaps says where Partial lacks something that the author wrote, so that a
	// check does not blame them for its absence.
	Gaps Gaps
	// AddsDefaultTools reports that tools.allow_always is written and extends
	// the default tools.
	AddsDefaultTools bool
	// InvariantFields has the place of each of Partial's invariants.
	InvariantFields []*yamldoc.Field
	// Expressions has each expression that compiles, those of the invariants included.
	Expressions []Placed

	aboutFiles []diag.Diagnostic
	reader     yamldoc.Reader
	invariants yamldoc.Reader
	root       *yamldoc.Field
	outlines   map[*State]*outline
	places     map[string][]yamldoc.Position // of the items kept from each list, by its path
}

// Gaps is true for each kind of list of which one is malformed.
type Gaps struct{ Tools, Skills, Mounts, Requires, Routes, HookKinds bool }

// Diagnostics returns the findings by file, line and code.
func (d *Document) Diagnostics() []diag.Diagnostic {
	return slices.Concat(d.aboutFiles, d.invariants.Diagnostics(), d.reader.Diagnostics())
}

// Field follows keys from a state, or from the root if state is nil.
func (d *Document) Field(state *State, keys ...string) *yamldoc.Field {
	field := d.root
	if state != nil {
		field = d.outlines[state].field
	}
	for _, key := range keys {
		field = field.Get(key)
	}
	return field
}

// Item returns a list of grants, denials or hooks with its findings pointing at
// the item that has this index in Partial.
func (d *Document) Item(list *yamldoc.Field, index int) *yamldoc.Field {
	if places := d.places[list.Path()]; index < len(places) {
		return list.At(places[index])
	}
	return list
}

// keep reads each item and gives those without an error, noting their places for Item.
func keep[T any](d *Document, list *yamldoc.Field, items []*yamldoc.Field, read func(*yamldoc.Field) (T, bool)) []T {
	var kept []T
	var places []yamldoc.Position
	for _, item := range items {
		if parsed, ok := read(item); ok && !item.Failed() {
			kept, places = append(kept, parsed), append(places, item.Position())
		}
	}
	if kept != nil {
		d.places[list.Path()] = places
	}
	return kept
}

// unclear reports that a field is malformed, or perhaps hidden by a misspelt
// key or a malformed parent. Ask after reading it.
func unclear(field *yamldoc.Field) bool {
	return field.Failed() || !field.Present() && !field.Missing()
}

// harmless lists the errors with which a workflow still loads.
var harmless = []string{"slug.invalid", "state.incomplete", "human.edge", "state.unused-key"}

func stopsLoading(d diag.Diagnostic) bool {
	return d.Severity == diag.Error && !slices.Contains(harmless, d.Code)
}

func (d *Document) result() (*Workflow, []diag.Diagnostic) {
	if !d.Loads {
		return nil, d.Diagnostics()
	}
	return d.Partial, d.Diagnostics()
}
