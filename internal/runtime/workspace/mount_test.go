package workspace_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/testenv/texts"
)

func TestBadMountTables(t *testing.T) {
	empty := fstest.MapFS{}
	for want, mounts := range map[string][]workspace.Mount{
		"plain segments": {{Name: "", FS: empty}, {Name: "a//b", FS: empty}, {Name: "../a", FS: empty}, {Name: "a*", FS: empty}, {Name: "a ", FS: empty}},
		"is reserved": {
			{Name: "scratchpad/x", FS: empty}, {Name: "workflows", FS: empty}, {Name: "Checkpoints", FS: empty}, {Name: "large_tool_results", FS: empty},
		},
		"used twice":      {{Name: "/taken/", FS: empty}},
		"FS is nil":       {{Name: "a"}},
		"name of a file":  {{Name: "a", FS: empty, File: "../x"}},
		"marked Writable": {{Name: "a", FS: empty, Writable: true}},
	} {
		for _, mount := range mounts {
			if _, err := workspace.Open([]workspace.Mount{{Name: "taken", FS: empty}, mount}, nil); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("mount %q gave %v, want %q", mount.Name, err, want)
			}
		}
	}
}

func TestAWritableMountMayNotHoldTheWorkflows(t *testing.T) {
	root := writeFiles(t, t.TempDir(), files{"workflows/dock/workflow.yaml": "", "shared/x": ""})
	for dir, refused := range map[string]bool{".": true, "workflows": true, "workflows/dock": true, "shared": false, "new": false} {
		mount := workspace.Mount{Name: "out", FS: folder.Dir(filepath.Join(root, dir))}
		must(t, open(t, mount).Protect(os.DirFS(root)))
		mount.Writable = true
		if err := open(t, mount).Protect(os.DirFS(root)); (err != nil) != refused {
			t.Errorf("%s gave %v", dir, err)
		}
	}
	memory := folder.NewMemory()
	if open(t, workspace.Mount{Name: "out", FS: memory, Writable: true}).Protect(memory) == nil {
		t.Error("the authored files were accepted as a writable mount")
	}
}

func TestDefaultMountsServeNothingElse(t *testing.T) {
	root := writeFiles(t, t.TempDir(), files{
		"AGENTS.md": "tide", "AGENTS.md.old": "tide", ".env": "tide", "skills/notes.txt": "tide", "workflows/dock/workflow.yaml": "tide",
	})
	mounts := workspace.DefaultMounts(os.DirFS(root))
	f := newFixture(t, nil, mounts...)
	f.want(`ls {}`, "/.platform/ (directory)", "/AGENTS.md (4 bytes)", "/scratchpad/ (directory)", "/skills/ (directory)")
	f.want(`grep {"pattern":"tide","output_mode":"files_with_matches"}`, "/AGENTS.md", "/skills/notes.txt")
	for _, name := range []string{"AGENTS.md.old", "skills/../.env", "workflows/dock/workflow.yaml", ".platform/x"} {
		f.wantError(`read_file {"file_path":"`+name+`"}`, "does not exist")
	}
	f.wantError(`write_file {"file_path":"AGENTS.md","content":""}`, "read-only")
	f.wantError(`write_file {"file_path":"AGENTS.md/x","content":""}`, "lies under a file")
	if data, err := fs.ReadFile(mounts[0].FS, "notes.txt"); err != nil || string(data) != "tide" {
		t.Errorf("the mount's FS gave %q, %v", data, err)
	}
	if got, want := open(t, mounts...).Mounts(), []policy.Mount{{Name: "skills"}, {Name: "AGENTS.md", File: true}, {Name: ".platform"}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	newFixture(t, nil, workspace.DefaultMounts(fstest.MapFS{})...).want(`glob {"pattern":"**"}`, "No files found matching pattern '**'")
}

func TestTheLongestMountServesAPath(t *testing.T) {
	f := newFixture(t, files{"port/own": "session", "port/crew/covered": "session"},
		workspace.Mount{Name: "port/crew", FS: texts.FS(files{"list": "outer", "pay/covered": "outer"})},
		workspace.Mount{Name: "port/crew/pay", FS: texts.FS(files{"may": "inner"})},
		workspace.Mount{Name: "far/away/rules.md", FS: texts.FS(files{"docs/r.md": "single", "docs/other.md": ""}), File: "docs/r.md"},
	)
	f.want(`glob {"pattern":"**"}`, "/far/away/rules.md", "/port/crew/list", "/port/crew/pay/may", "/port/own")
	f.want(`read_file {"file_path":"far/away/rules.md"}`, "@@ lines 1-1 of 1 @@", "single")
	f.wantError(`read_file {"file_path":"port/crew/pay/covered"}`, "does not exist")
	f.wantError(`write_file {"file_path":"far","content":""}`, "is a directory")

	f.base.Visible = func(path string) bool {
		return policy.Within(path, "port/crew/pay") || !policy.Within(path, "port/crew") && path != "far/away/rules.md"
	}
	f.want(`glob {"pattern":"**"}`, "/port/crew/pay/may", "/port/own")
	f.want(`ls {}`, "/port/ (directory)", "/scratchpad/ (directory)")
}

func TestABrowseOnlyMountIsSearchedOnlyFromInside(t *testing.T) {
	f := newFixture(t, nil, workspace.Mount{Name: "archive", FS: texts.FS(files{"1990/log": "storm"}), BrowseOnly: true})
	f.want(`grep {"pattern":"storm"}`, "No matches found for pattern 'storm'")
	f.want(`glob {"pattern":"archive/**"}`, "No files found matching pattern 'archive/**'")
	f.want(`glob {"pattern":"**","path":"archive"}`, "/archive/1990/log")
	f.want(`grep {"pattern":"storm","path":"archive/1990"}`, "/archive/1990/log:", "  1: storm")
	f.want(`ls {}`, "/archive/ (directory)", "/scratchpad/ (directory)")
}

// bareFS has only Open, which follows links.
type bareFS struct{ fs.FS }

func TestLinksAreNeverFollowed(t *testing.T) {
	root := writeFiles(t, t.TempDir(), files{"private/key": "unseen", "open/real": "seen"})
	for link, target := range map[string]string{
		"open/file": "../private/key", "open/dir": "../private", "open/near": "real", "skills": "private", "AGENTS.md": "private/key",
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	linked, err := fs.Sub(os.DirFS(root), "skills")
	must(t, err)
	for _, kind := range []func(string) fs.FS{os.DirFS, func(dir string) fs.FS { return folder.Dir(dir) }, func(dir string) fs.FS { return bareFS{os.DirFS(dir)} }} {
		f := newFixture(t, nil, append(workspace.DefaultMounts(kind(root)),
			workspace.Mount{Name: "m", FS: kind(filepath.Join(root, "open"))}, workspace.Mount{Name: "sub", FS: linked})...)
		for _, name := range []string{"m/file", "m/dir/key", "m/near", "skills/key", "AGENTS.md", "sub/key"} {
			f.wantError(`read_file {"file_path":"`+name+`"}`, "symbolic link")
			f.wantError(`copy_file {"source":"`+name+`","destination":"x"}`, "symbolic link")
			f.wantError(`grep {"pattern":"seen","path":"`+name+`"}`, "symbolic link")
		}
		f.want(`grep {"pattern":"seen"}`, "/m/real:", "  1: seen")
		f.want(`ls {"path":"m"}`, "/m/real (4 bytes)")
	}
}

func TestLinksInTheSessionFolderAreNotWrittenThrough(t *testing.T) {
	f := newFixture(t, files{"checkpoints/journal": "kept"})
	must(t, os.Symlink("checkpoints/journal", filepath.Join(f.dir, "file")))
	must(t, os.Symlink("checkpoints", filepath.Join(f.dir, "scratchpad")))
	f.wantError(`write_file {"file_path":"file","content":""}`, "symbolic link")
	f.wantError(`write_file {"file_path":"scratchpad/journal","content":""}`, "symbolic link")
	f.wantError(`remove_file {"file_path":"scratchpad/journal"}`, "symbolic link")
	f.want(`grep {"pattern":"kept"}`, "No matches found for pattern 'kept'")
	if _, err := f.Attach("a", strings.NewReader("")); err == nil {
		t.Error("an attachment went through a link")
	}
	f.wantStored(files{"checkpoints/journal": "kept"})
}

func TestPipesAndDevicesAreNotOpened(t *testing.T) {
	f := newFixture(t, nil, workspace.Mount{Name: "m", FS: fstest.MapFS{
		"pipe": {Mode: fs.ModeNamedPipe, Data: []byte("x")}, "device": {Mode: fs.ModeDevice, Data: []byte("x")},
	}})
	f.wantError(`read_file {"file_path":"m/pipe"}`, "not a regular file")
	f.wantError(`grep {"pattern":"x","path":"m/device"}`, "not a regular file")
	f.want(`grep {"pattern":"x"}`, "No matches found for pattern 'x'")
}

// lenientFS stands in for a file system that ignores letter case and final
// dots. It stores lower-case names.
type lenientFS struct{ *folder.Disk }

func fold(name string) string {
	if name == "." {
		return name
	}
	return strings.TrimRight(strings.ToLower(name), ".")
}

func (l lenientFS) Open(name string) (fs.File, error)          { return l.Disk.Open(fold(name)) }
func (l lenientFS) Lstat(name string) (fs.FileInfo, error)     { return l.Disk.Lstat(fold(name)) }
func (l lenientFS) ReadDir(name string) ([]fs.DirEntry, error) { return l.Disk.ReadDir(fold(name)) }
func (l lenientFS) WriteFile(name string, content io.Reader, replace bool) (int64, error) {
	return l.Disk.WriteFile(fold(name), content, replace)
}

func TestAFileHasOneSpellingOnALenientFileSystem(t *testing.T) {
	contents := files{"pay/may": "sum", "pay/2031": "sum", "pay/é": "sum", "scratchpad/attachments/map": "old"}
	f := newFixture(t, contents)
	f.Tree = open(t).Tree(lenientFS{folder.Dir(f.dir)})
	f.want(`read_file {"file_path":"pay/may"}`, "@@ lines 1-1 of 1 @@", "sum")
	for _, name := range []string{"Pay/may", "pay/MAY", "pay/may.", "pay/2031.", "pay/É"} {
		f.wantError(`read_file {"file_path":"`+name+`"}`, "differs only in spelling")
		f.wantError(`write_file {"file_path":"`+name+`","content":""}`, "differs only in spelling")
	}
	f.wantError(`grep {"pattern":"sum","path":"PAY"}`, "differs only in spelling")
	f.wantStored(contents)
	if path, err := f.Attach("Map", strings.NewReader("new")); err != nil || path != "scratchpad/attachments/Map-1" {
		t.Errorf("got %q, %v", path, err)
	}
}

func TestNamesThatDifferInCaseAreTwoFilesWhereTheStorageSaysSo(t *testing.T) {
	f := newFixture(t, nil, workspace.Mount{Name: "m", FS: texts.FS(files{"a": "small", "A": "capital"})})
	f.want(`read_file {"file_path":"m/a"}`, "@@ lines 1-1 of 1 @@", "small")
	f.want(`read_file {"file_path":"m/A"}`, "@@ lines 1-1 of 1 @@", "capital")
}
