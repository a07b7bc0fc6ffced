package workspace_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type files = map[string]string

// A fixture is a tree over a session folder on disk.
type fixture struct {
	testing.TB
	*workspace.Tree
	dir string
	// base is the call that run fills in.
	base workspace.Call
}

func newFixture(t testing.TB, session files, mounts ...workspace.Mount) *fixture {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "session")
	writeFiles(t, dir, session)
	return &fixture{TB: t, Tree: open(t, mounts...).Tree(folder.Dir(dir)), dir: dir}
}

func open(t testing.TB, mounts ...workspace.Mount) *workspace.Workspace {
	t.Helper()
	w, err := workspace.Open(mounts, nil)
	must(t, err)
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t testing.TB, dir string, contents files) string {
	t.Helper()
	for name, content := range contents {
		target := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(target), 0o755))
		must(t, os.WriteFile(target, []byte(content), 0o644))
	}
	return dir
}

// call takes a tool's name, a space and its arguments as JSON.
func (f *fixture) call(line string) (workspace.Result, error) {
	f.Helper()
	call := f.base
	tool, args, _ := strings.Cut(line, " ")
	parsed, err := value.Object([]byte(args))
	must(f, err)
	call.Tool, call.Args = tool, parsed
	return f.Run(f.Context(), call)
}

func (f *fixture) run(line string) string {
	f.Helper()
	result, err := f.call(line)
	must(f, err)
	if strings.Contains(result.Text, filepath.Dir(f.dir)) {
		f.Errorf("%s shows a host path: %s", line, result.Text)
	}
	if result.Failed != strings.HasPrefix(result.Text, "Error: ") {
		f.Errorf("%s: Failed is %v for %q", line, result.Failed, result.Text)
	}
	return result.Text
}

func (f *fixture) want(line string, lines ...string) {
	f.Helper()
	if got, want := f.run(line), strings.Join(lines, "\n"); got != want {
		f.Errorf("%s\n got: %.300q\nwant: %.300q", line, got, want)
	}
}

func (f *fixture) wantError(line, part string) {
	f.Helper()
	if got := f.run(line); !strings.HasPrefix(got, "Error: ") || !strings.Contains(got, part) {
		f.Errorf("%.200s\n got: %.300q\nwant an error with %q", line, got, part)
	}
}

// stored gives every regular file of the session's folder.
func (f *fixture) stored() files {
	f.Helper()
	found := files{}
	must(f, fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(f.dir, name))
		found[name] = string(data)
		return err
	}))
	return found
}

func (f *fixture) wantStored(want files) {
	f.Helper()
	if got, want := string(value.JSON(f.stored())), string(value.JSON(want)); got != want {
		f.Errorf("stored files\n got: %.400s\nwant: %.400s", got, want)
	}
}
