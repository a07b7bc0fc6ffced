package git

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// edited applies edits to a tree. Each maps a path to its content, or to "" to remove it.
func edited(r *Repo, tree Hash, edits map[string]string) (Hash, error) {
	hashes := map[string]Hash{}
	for name, content := range edits {
		if hashes[name] = (Hash{}); content != "" {
			hashes[name] = r.Stage(Object{BlobKind, []byte(content)})
		}
	}
	return r.Edit(tree, hashes)
}

func commit(r *Repo, tree Hash, message string, parents ...Hash) Hash {
	return r.StageCommit(Commit{Tree: tree, Parents: parents, Message: message}, Author{"Ann", "ann@example.com", time.Unix(1, 0)})
}

// changes lists what differs, with + before a new file, - before a removed one and ~ before an edited one.
func changes(r *Repo, from, to Hash) (string, error) {
	var found []string
	err := r.Diff(from, to, func(c Change) error {
		mark := "~"
		if !c.Old.IsFile() {
			mark = "+"
		} else if !c.New.IsFile() {
			mark = "-"
		}
		found = append(found, mark+c.Path)
		return nil
	})
	return strings.Join(found, " "), err
}

// The hashes are what git write-tree and git commit-tree give for the same files.
func TestObjectsHaveTheNamesThatGitGivesThem(t *testing.T) {
	r := Open(nothingStored{})
	tree := must(edited(r, EmptyTree, map[string]string{"a.md": "1", "a/b": "2", "a-b": "3"}))
	if got := fmt.Sprint(tree, " ", commit(r, tree, "First")); got != "328922fe48cc5e72b88a0aabb81c053d10c65f88 031721320f9dcb34eeb138ab57274e64132b64b0" {
		t.Errorf("got %s", got)
	}
}

func TestEditsChangeOnlyWhatTheyName(t *testing.T) {
	r := Open(nothingStored{})
	base := must(edited(r, EmptyTree, map[string]string{"a": "1", "dir/b": "2", "dir/sub/c": "3"}))
	for want, edits := range map[string]map[string]string{
		"":                         {"a": "1", "missing/file": ""},
		"~a +dir/new":              {"a": "changed", "dir/new": "4"},
		"-dir/b -dir/sub/c":        {"dir": ""},
		"-a +a/below":              {"a/below": "4"},
		"+dir -dir/b -dir/sub/c":   {"dir": "4"},
		"-dir/b +dir/d -dir/sub/c": {"dir": "", "dir/d": "4"},
	} {
		if got := must(changes(r, base, must(edited(r, base, edits)))); got != want {
			t.Errorf("%v: got %q, want %q", edits, got, want)
		}
	}
	if _, err := edited(r, base, map[string]string{"x": "1", "x/y": "2"}); err == nil {
		t.Error("one name became both a file and a directory")
	}
	if tree := must(edited(r, base, map[string]string{"a": "", "dir/b": "", "dir/sub/c": ""})); tree != EmptyTree {
		t.Error("empty directories were left behind")
	}
}

func TestAnEditKeepsTheExecutableBit(t *testing.T) {
	r := Open(nothingStored{})
	base := r.Stage(Tree{{"run.sh", Executable, BlobHash([]byte("old"))}}.object())
	entry := must(r.Lookup(must(edited(r, base, map[string]string{"run.sh": "new"})), "run.sh"))
	if entry.Mode != Executable || entry.Hash != BlobHash([]byte("new")) {
		t.Errorf("got %+v", entry)
	}
}

func TestHistoryVisitsEachCommitOnceNearestFirst(t *testing.T) {
	r := Open(nothingStored{})
	root := commit(r, EmptyTree, "root")
	merge := commit(r, EmptyTree, "merge", commit(r, EmptyTree, "left", root), commit(r, EmptyTree, "right", root))
	var visited []string
	err := r.History([]Hash{merge}, func(_ Hash, c Commit, distance int) error {
		visited = append(visited, fmt.Sprint(c.Message, distance))
		return nil
	})
	if err != nil || !slices.Equal(visited, []string{"merge0", "left1", "right1", "root2"}) {
		t.Errorf("visited %v, %v", visited, err)
	}
}

func TestOnlyNewObjectsThatTheHeadNeedsAreSaved(t *testing.T) {
	stored := Open(nothingStored{})
	tree := must(edited(stored, EmptyTree, map[string]string{"kept/a": "1", "b": "2"}))
	first := commit(stored, tree, "First")

	r := Open(stored)
	r.Stage(Object{BlobKind, []byte("never committed")})
	var kinds []Kind
	err := r.Unsaved(commit(r, must(edited(r, tree, map[string]string{"b": "3"})), "Second", first), func(_ Hash, o Object) error {
		kinds = append(kinds, o.Kind)
		return nil
	})
	if err != nil || !slices.Equal(kinds, []Kind{CommitKind, TreeKind, BlobKind}) {
		t.Errorf("got %v, %v", kinds, err)
	}
}

func TestAPushedTreeThatGitWouldRefuseIsRefused(t *testing.T) {
	r := Open(nothingStored{})
	blob := r.Stage(Object{BlobKind, []byte("content")})
	dir := r.Stage(Tree{{"f", File, blob}}.object())
	withMode := func(mode string) Hash { return r.Stage(Object{TreeKind, append([]byte(mode+" name\x00"), blob[:]...)}) }
	of := func(entries ...Entry) Hash { return r.Stage(Tree(entries).object()) }
	for name, c := range map[string]struct {
		tree Hash
		want string
	}{
		"a link":                 {withMode("120000"), "symbolic link"},
		"a submodule":            {withMode("160000"), "submodule"},
		"unsorted names":         {of(Entry{"b", File, blob}, Entry{"a", File, blob}), "malformed"},
		"a file and a directory": {of(Entry{"a", File, blob}, Entry{"a", Directory, dir}), "malformed"},
		"a slash in a name":      {of(Entry{"a/b", File, blob}), "malformed"},
		"a tree as a file":       {of(Entry{"a", File, dir}), "malformed"},
		"a missing file":         {of(Entry{"a", File, BlobHash([]byte("not sent"))}), "incomplete"},
		"too many folders":       {must(r.Edit(EmptyTree, map[string]Hash{strings.Repeat("d/", MaxDepth) + "f": blob})), "nested deeper"},
	} {
		err := r.Inspect(commit(r, c.tree, name), func(Hash, Change, int64) error { return nil })
		if refusal, ok := errors.AsType[FormatError](err); !ok || !strings.Contains(string(refusal), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestTopDownPutsEachObjectBeforeWhatItRefersTo(t *testing.T) {
	r := Open(nil)
	old := must(edited(r, EmptyTree, map[string]string{"a/b": "shared"}))
	tree := must(edited(r, old, map[string]string{"c": "shared"}))
	first := commit(r, old, "first")
	second := commit(r, tree, "second", first)
	folder, file := must(r.Lookup(tree, "a")).Hash, BlobHash([]byte("shared"))
	got := must(r.TopDown([]Hash{file, folder, old, first, tree, second}))
	for _, pair := range [][2]Hash{{second, first}, {second, tree}, {first, old}, {old, folder}, {tree, folder}, {folder, file}} {
		if at := slices.Index(got, pair[0]); at < 0 || at > slices.Index(got, pair[1]) {
			t.Errorf("%s is not before %s in %v", pair[0], pair[1], got)
		}
	}
}
