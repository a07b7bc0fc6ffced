package term

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
)

func TestASuggestionNamesTheProgramAsItCanBeTypedAgain(t *testing.T) {
	onPath := filepath.Join(t.TempDir(), "archmax")
	if err := os.WriteFile(onPath, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(onPath))
	for self, want := range map[string]string{
		"archmax":               "archmax",
		onPath:                  "archmax",
		"./bin/archmax":         "./bin/archmax",
		"/opt/my tools/archmax": "'/opt/my tools/archmax'",
	} {
		if got := programFor(self); got != want {
			t.Errorf("started as %s, it suggests %s, want %s", self, got, want)
		}
	}
	for _, self := range []string{"/tmp/go-build123/b001/exe/archmax", "/cache/ab/" + strings.Repeat("ab", 32) + "-d/archmax"} {
		if got := programFor(self); !strings.HasPrefix(got, "go run ") {
			t.Errorf("started as %s, it suggests %s, want go run", self, got)
		}
	}
}

func TestGoRunIsGivenAPackageThatItFindsFromHere(t *testing.T) {
	t.Chdir(t.TempDir())
	build := &debug.BuildInfo{Path: "example.com/m/cmd", Main: debug.Module{Path: "example.com/m"}}
	expect := func(want string) {
		t.Helper()
		if got := goRunCommand(build); got != want {
			t.Errorf("it suggests %s, want %s", got, want)
		}
	}
	expect("go run example.com/m/cmd")
	if err := os.Mkdir("cmd", 0o700); err != nil {
		t.Fatal(err)
	}
	expect("go run ./cmd")
	build.Main.Version, build.Main.Sum = "v1.2.3", "h1:sum"
	expect("go run example.com/m/cmd@v1.2.3")
}
