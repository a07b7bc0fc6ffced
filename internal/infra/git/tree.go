package git

import (
	"cmp"
	"slices"
	"strings"
)

// A Mode says what an entry is. Links and submodules have none: they are refused.
type Mode uint8

// The modes. The zero Mode is no entry.
const (
	File Mode = iota + 1
	Executable
	Directory
)

var modeTexts = []string{File: "100644", Executable: "100755", Directory: "40000"}

// An Entry is a name in a tree. The zero Entry is none.
type Entry struct {
	Name string
	Mode Mode
	Hash Hash
}

// IsFile reports whether the entry exists and is no directory.
func (e Entry) IsFile() bool { return e.Mode == File || e.Mode == Executable }

// A Tree is entries in git's order.
type Tree []Entry

// EmptyTree is the name of the tree without entries.
var EmptyTree = Object{Kind: TreeKind}.Hash()

// inTreeOrder sorts a directory as if its name ended in a slash.
func inTreeOrder(a, b Entry) int {
	shared := min(len(a.Name), len(b.Name))
	if order := strings.Compare(a.Name[:shared], b.Name[:shared]); order != 0 {
		return order
	}
	return cmp.Compare(a.byteAt(shared), b.byteAt(shared))
}

func (e Entry) byteAt(i int) byte {
	switch {
	case i < len(e.Name):
		return e.Name[i]
	case e.Mode == Directory:
		return '/'
	}
	return 0
}

func (t Tree) index(name string) int {
	for _, mode := range []Mode{File, Directory} {
		if i, found := slices.BinarySearchFunc(t, Entry{Name: name, Mode: mode}, inTreeOrder); found {
			return i
		}
	}
	return -1
}

func (t Tree) find(name string) Entry {
	if i := t.index(name); i >= 0 {
		return t[i]
	}
	return Entry{}
}

func (t Tree) object() Object {
	size := 0
	for _, e := range t {
		size += len("100644 \x00") + len(e.Name) + len(e.Hash)
	}
	data := make([]byte, 0, size)
	for _, e := range t {
		data = append(append(data, modeTexts[e.Mode]...), ' ')
		data = append(append(append(data, e.Name...), 0), e.Hash[:]...)
	}
	return Object{TreeKind, data}
}

func parseTree(data []byte) (Tree, error) {
	tree := make(Tree, 0, len(data)/36)
	for rest := string(data); rest != ""; {
		var mode string
		var e Entry
		mode, rest, _ = strings.Cut(rest, " ")
		e.Name, rest, _ = strings.Cut(rest, "\x00")
		switch known := slices.Index(modeTexts, mode); {
		case mode == "120000":
			return nil, malformed("%.200q is a symbolic link; commit the file itself", e.Name)
		case mode == "160000":
			return nil, malformed("%.200q is a submodule; commit its files instead", e.Name)
		case known <= 0 || len(rest) < len(e.Hash):
			return nil, errMalformedTree
		default:
			e.Mode = Mode(known)
		}
		rest = rest[copy(e.Hash[:], rest):]
		tree = append(tree, e)
	}
	return tree, nil
}

const errMalformedTree = FormatError("a tree is malformed; git fsck says how")

// check finds the faults that parseTree does not look for. Only a pushed tree can have them.
func (t Tree) check() error {
	for i, e := range t {
		if e.Name == "" || strings.Contains(e.Name, "/") || e.Hash == EmptyTree || i > 0 && inTreeOrder(t[i-1], e) >= 0 || t.index(e.Name) != i {
			return errMalformedTree
		}
	}
	return nil
}
