package revision

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

// committed runs a shell script in a new repository, commits all, and gives its folder "agent".
func committed(t *testing.T, format, script string) string {
	testenv.Program(t, "git", "apt-get install git")
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", "git init -q --object-format="+format+"; mkdir -p agent/workflows common\n"+script+
		"\ngit add -A; git -c user.name=Test -c user.email=test@example.com commit -qm One")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return filepath.Join(dir, "agent")
}

func read(t *testing.T, dir string) (string, error) {
	commit, err := Resolve(t.Context(), dir, "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	files, err := Read(t.Context(), dir, commit, []string{"workflows", "AGENTS.md"})
	if err != nil {
		return "", err
	}
	var all strings.Builder
	err = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if data, unread := fs.ReadFile(files, name); unread == nil {
			all.WriteString(name + "=" + string(data))
		}
		return err
	})
	return all.String(), err
}

func TestASubfolderIsReadAsItWasCommitted(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		dir := committed(t, format, `echo one > 'agent/workflows/ä b'; echo two > common/x; echo three > agent/other
ln -s ../../common agent/workflows/linked; echo '* export-ignore' > .gitattributes`)
		if err := os.RemoveAll(filepath.Join(dir, "workflows")); err != nil {
			t.Fatal(err)
		}
		if got, err := read(t, dir); got != "workflows/linked/x=two\nworkflows/ä b=one\n" || err != nil {
			t.Errorf("%s: %q, %v", format, got, err)
		}
		for _, name := range []string{"nothing", "--all", "^HEAD", "HEAD~1"} {
			if _, err := Resolve(t.Context(), dir, name); !errors.Is(err, ErrUnknown) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestWhatGitDoesNotHaveIsNotTakenForRemoved(t *testing.T) {
	for script, want := range map[string]string{
		"ln -s ../../../elsewhere agent/workflows/a": "cannot follow",
		"ln -s ../workflows agent/workflows/a":       "cannot follow",
		"ln -s gone agent/workflows/a":               "cannot follow",

		"git init -q agent/workflows/a; git -C agent/workflows/a -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m One": "submodule",
	} {
		if _, err := read(t, committed(t, "sha1", script)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
