package workspace_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/testenv/texts"

	"github.com/archmax/archmax/internal/runtime/workspace"
)

func TestAttachmentsTakeTheLowestFreeName(t *testing.T) {
	for _, session := range []folder.Writable{folder.Dir(t.TempDir() + "/new"), folder.NewMemory()} {
		tree := open(t).Tree(session)
		for _, c := range [][2]string{
			{"chart.tar.gz", "chart.tar.gz"}, {"/home/pilot/chart.tar.gz", "chart.tar-1.gz"}, {"chart.tar.gz", "chart.tar-2.gz"},
			{"NOTICE", "NOTICE"}, {"NOTICE", "NOTICE-1"}, {".profile", ".profile"}, {".profile", ".profile-1"},
		} {
			if got, err := tree.Attach(c[0], strings.NewReader("\xff"+c[1])); err != nil || got != "scratchpad/attachments/"+c[1] {
				t.Errorf("%s gave %q, %v; want %s", c[0], got, err, c[1])
			}
		}
		const second = "scratchpad/attachments/chart.tar-1.gz"
		file, err := tree.Open(second)
		must(t, err)
		data, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		if size, err := tree.Size(second); err != nil || size != 15 || string(data) != "\xffchart.tar-1.gz" {
			t.Errorf("got %q, size %d, %v", data, size, err)
		}
		must(t, tree.Remove(second))
		if _, err := tree.Size(second); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a removed file gave %v", err)
		}
		if got, _ := tree.Attach("chart.tar.gz", strings.NewReader("")); got != second {
			t.Errorf("got %q, want the freed name", got)
		}
		for _, name := range []string{"", "..", "dir/", `a\b`, "a\n", " a", strings.Repeat("n", 256)} {
			if got, err := tree.Attach(name, strings.NewReader("")); err == nil {
				t.Errorf("%q was stored as %q", name, got)
			}
		}
	}
}

func TestConcurrentAttachmentsOverwriteNothing(t *testing.T) {
	f := newFixture(t, nil)
	var group sync.WaitGroup
	paths := make([]string, 8)
	for i := range paths {
		group.Go(func() { paths[i], _ = f.Attach("a.txt", strings.NewReader(fmt.Sprint(i))) })
	}
	group.Wait()
	stored := f.stored()
	for i, path := range paths {
		if stored[path] != fmt.Sprint(i) {
			t.Errorf("attachment %d is not at %q: %v", i, path, stored)
		}
	}
}

func TestOffloading(t *testing.T) {
	f := newFixture(t, files{"large_tool_results/c1.txt": "old"})
	text := strings.Repeat("é", 1001) + "\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\x00\n"
	preview, err := f.Offload("large_tool_results/c1.txt", text)
	must(t, err)
	advice, lines, _ := strings.Cut(preview, "\n\n")
	if !strings.Contains(advice, "large_tool_results/c1.txt") || !strings.Contains(advice, "read_file") {
		t.Errorf("the advice is %q", advice)
	}
	if want := strings.Repeat("é", 1000) + "…\n2\n3\n4\n5\n... [2 line(s) left out] ...\n8\n9\n10\n11\n12\ufffd"; lines != want {
		t.Errorf("the lines are %q", lines)
	}
	f.want(`read_file {"file_path":"large_tool_results/c1.txt","offset":5,"limit":2}`, "@@ lines 6-7 of 12 | next offset 7 @@", "6", "7")
	f.wantError(`remove_file {"file_path":"large_tool_results/c1.txt"}`, "belongs to the runtime")
	if _, err := f.Offload("large_tool_results/../notes.txt", text); err == nil {
		t.Error("text was offloaded outside the offload folders")
	}
}

func TestTheRuntimesOwnAccessKeepsToTheTree(t *testing.T) {
	f := newFixture(t, files{"note.md": "hello", "checkpoints/1": "x"}, workspace.Mount{Name: "shelf", FS: texts.FS(files{"a": "x"})})
	if size, err := f.Size("/./note.md"); size != 5 || err != nil {
		t.Errorf("size %d, %v", size, err)
	}
	for _, path := range []string{"gone.md", "../note.md", "checkpoints/1", "shelf"} {
		_, sizeErr := f.Size(path)
		if _, err := f.Open(path); err == nil || sizeErr == nil || f.Remove(path) == nil {
			t.Errorf("%s is reachable", path)
		}
	}
	if f.Remove("shelf/a") == nil {
		t.Error("a read-only mount lost a file")
	}
	must(t, f.Remove("note.md"))
	f.wantStored(files{"checkpoints/1": "x"})
}
