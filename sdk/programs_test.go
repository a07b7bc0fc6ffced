// Package sdk_test tries the clients as a user gets them: packed, installed outside the checkout, and against a real server.
package sdk_test

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// shared holds what is built once for all the tests.
var shared string

func TestMain(m *testing.M) {
	var err error
	if shared, err = os.MkdirTemp("", "archmax-sdk-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(shared)
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// program gives the path of a program, or skips the test and says how to install it.
func program(t *testing.T, name, install string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is missing; install it with: %s", name, install)
	}
	return path
}

// command prepares a program in a folder, with further variables.
func command(t *testing.T, dir string, env []string, name string, args ...string) *exec.Cmd {
	c := exec.CommandContext(t.Context(), name, args...)
	c.Dir = dir
	c.Env = append(c.Environ(), env...)
	return c
}

// run gives all that a program prints, and ends the test if it fails.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	output, err := command(t, dir, env, name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, output)
	}
	return string(output)
}

// A built is the path of something that the first test to need it makes.
type built struct {
	once sync.Once
	path string
}

func (b *built) get(t *testing.T, build func() string) string {
	t.Helper()
	if b.once.Do(func() { b.path = build() }); b.path == "" {
		t.Fatal("the build failed in another test")
	}
	return b.path
}

var builtBinary built

func binary(t *testing.T) string {
	return builtBinary.get(t, func() string {
		path := absolute(t, cmp.Or(os.Getenv("ARCHMAX_BINARY"), filepath.Join(shared, "archmax")))
		if os.Getenv("ARCHMAX_BINARY") == "" {
			// The flags of the tests, such as -race, would make the server many times slower.
			run(t, "..", []string{"CGO_ENABLED=0", "GOFLAGS="}, "go", "build", "-buildvcs=false", "-o", path, "./cmd/archmax")
		}
		return path
	})
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	check(t, err)
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

// copySource leaves out what an earlier build made, as a fresh checkout would.
func copySource(t *testing.T, from, to string) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			write(t, to, name, read(t, filepath.Join(from, name)))
		case slices.Contains([]string{"node_modules", "dist", "__pycache__"}, entry.Name()):
			return fs.SkipDir
		}
		return nil
	}))
}
