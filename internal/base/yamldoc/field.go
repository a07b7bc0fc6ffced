package yamldoc

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// A Field is a place in a document, with or without a value. A getter returns the zero value
// if there is none. It also reports a value of the wrong type, so call only one getter, once.
// Nothing is reported below a field that is malformed.
type Field struct {
	// Node is nil if the field has no value.
	Node *Node
	// Key is the field's key in its mapping, or its index in its list.
	Key string

	reader    *Reader
	parent    *Field
	inList    bool
	at, keyAt Position
	code      string
	missing   bool
	failed    bool
	misspelt  []string
}

// Present reports whether the field has a value, null included.
func (f *Field) Present() bool { return f.Node != nil }

// Missing reports whether the author left the field out. A field whose key is
// misspelt, or whose parent is malformed, is neither Present nor Missing.
func (f *Field) Missing() bool { return f.missing }

// Is reports whether the field has a value of that kind.
func (f *Field) Is(kind Kind) bool { return f.Node != nil && f.Node.Kind == kind }

// Failed reports whether an error was reported at this Field or at one taken from it.
func (f *Field) Failed() bool { return f.failed }

// Position is where findings point: at a scalar, at the key of anything else,
// and at the nearest written key for a field without a value.
func (f *Field) Position() Position { return f.at }

// Path joins keys and indexes with dots: steps.2.reply.
func (f *Field) Path() string {
	switch {
	case f.parent == nil:
		return ""
	case f.parent.parent == nil:
		return f.Key
	}
	return f.parent.Path() + "." + f.Key
}

// String names the field in a message: steps[2].reply.
func (f *Field) String() string {
	switch {
	case f.parent == nil:
		return "The document"
	case f.parent.parent == nil && f.inList:
		return "[" + f.Key + "]"
	case f.parent.parent == nil:
		return printable(f.Key)
	case f.inList:
		return f.parent.String() + "[" + f.Key + "]"
	}
	return f.parent.String() + "." + printable(f.Key)
}

// AtKey returns the same field with findings pointing at its key.
func (f *Field) AtKey() *Field { return f.At(f.keyAt) }

// At returns the same field with findings pointing at another place.
func (f *Field) At(position Position) *Field {
	moved := *f
	moved.at = position
	return &moved
}

// WithCode makes the field and those taken from it report unknown keys and
// invalid values under code. It returns the field.
func (f *Field) WithCode(code string) *Field {
	f.code = code
	return f
}

func (f *Field) child(key string, keyAt Position, node *Node) *Field {
	child := &Field{Node: node, Key: key, reader: f.reader, parent: f, at: keyAt, keyAt: keyAt, code: f.code}
	if child.Is(Bool) || child.Is(Number) || child.Is(String) {
		child.at = node.Position
	}
	return child
}

// Mapping reports a value that is not a mapping, and each key that is not among
// known. With no known keys it allows any. It returns the field.
func (f *Field) Mapping(known ...string) *Field {
	if !f.expect(Mapping, "a mapping") || len(known) == 0 {
		return f
	}
	for _, entry := range f.Node.Entries {
		if slices.Contains(known, entry.Key) {
			continue
		}
		if meant := Closest(entry.Key, known); meant != "" && !slices.Contains(f.misspelt, meant) {
			f.misspelt = append(f.misspelt, meant)
		}
		f.child(entry.Key, entry.Position, entry.Value).AtKey().Errorf(cmp.Or(f.code, CodeUnknownKey),
			"%s has the unknown key %s. %s", f, Quote(entry.Key), Choices{entry.Key, "Known keys", known})
	}
	return f
}

// Get returns the field under a key. It reports nothing.
func (f *Field) Get(key string) *Field {
	if f.Is(Mapping) {
		for _, entry := range f.Node.Entries {
			if entry.Key == key {
				return f.child(key, entry.Position, entry.Value)
			}
		}
	}
	absent := f.child(key, f.keyAt, nil)
	absent.missing = f.missing || (f.Is(Mapping) || f.Is(Null) && !f.failed) && !slices.Contains(f.misspelt, key)
	return absent
}

// Entries returns the fields of a mapping in written order, and none for any
// other value. It reports nothing.
func (f *Field) Entries() []*Field {
	if !f.Is(Mapping) {
		return nil
	}
	fields := make([]*Field, len(f.Node.Entries))
	for i, entry := range f.Node.Entries {
		fields[i] = f.child(entry.Key, entry.Position, entry.Value)
	}
	return fields
}

// Items returns the items of a list, and reports any other value.
func (f *Field) Items() []*Field {
	if !f.expect(List, "a list") {
		return nil
	}
	fields := make([]*Field, len(f.Node.Items))
	for i, item := range f.Node.Items {
		fields[i] = f.child(strconv.Itoa(i), item.Position, item)
		fields[i].inList = true
	}
	return fields
}

// OneOrMany returns the items of a list, or else the field itself if it has a value.
func (f *Field) OneOrMany() []*Field {
	if f.Present() && !f.Is(List) {
		return []*Field{f}
	}
	return f.Items()
}

// Required reports a Missing field, unless its parent is missing too. It returns the field.
func (f *Field) Required() *Field {
	if f.missing && f.parent.Present() {
		f.Invalidf("is required")
	}
	return f
}

// Invalidf reports an invalid value. The text follows the field's name in a sentence.
func (f *Field) Invalidf(format string, args ...any) {
	f.Errorf(cmp.Or(f.code, CodeInvalid), "%s %s.", f, fmt.Sprintf(format, args...))
}

// Expected reports that the field's value is not what is wanted, as in "a list".
func (f *Field) Expected(want string) { f.Invalidf("must be %s, got %s", want, f.Node.Describe()) }

func (f *Field) expect(kind Kind, want string) bool {
	if f.Present() && !f.Is(kind) {
		f.Expected(want)
	}
	return f.Is(kind)
}
