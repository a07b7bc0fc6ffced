package cli

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archmax/archmax/internal/service/machines"
	"github.com/archmax/archmax/internal/testenv"
)

func TestKitsFromTheCommandLine(t *testing.T) {
	t.Parallel()
	archive := testenv.SandboxArchive(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "sandbox"), RequireExplicitExec: true, Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			return os.WriteFile(filepath.Join(env.WorkDir, "root.tar"), archive, 0o600)
		},
	})
}

func TestAfterAKillTheNextStartLeavesNoStrayMachine(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	d.check(d.post("/kits", map[string]any{"name": "Tools", "sandbox": map[string]string{"image": testenv.SandboxImage(t)}}))
	var machine struct{ ID string }
	var ran machines.CommandResult
	d.check(d.api.Call(t.Context(), http.MethodPost, "/kits/tools/machines", nil, &machine))
	const daemon = "sleep\x0086413"
	d.check(d.api.Call(t.Context(), http.MethodPost, "/kits/tools/machines/"+machine.ID+"/exec", machines.Command{Command: "sleep 86413 & until pidof sleep; do :; done"}, &ran))
	bundles, _ := filepath.Glob(d.dir + "/archmax-data/sandboxes/*/machines/*")
	if len(bundles) != 1 {
		t.Fatalf("the machines are %v", bundles)
	}
	name := filepath.Base(bundles[0])
	traces := func() (found []string) {
		for pattern, mark := range map[string]string{"/proc/[0-9]*/cmdline": daemon, "/proc/[0-9]*/mountinfo": name} {
			files, _ := filepath.Glob(pattern)
			for _, file := range files {
				if text, _ := os.ReadFile(file); bytes.Contains(text, []byte(mark)) {
					found = append(found, file)
				}
			}
		}
		_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, _ os.DirEntry, _ error) error {
			if strings.HasSuffix(path, name) {
				found = append(found, path)
			}
			return nil
		})
		return found
	}
	if len(traces()) == 0 {
		t.Fatal("the running machine has no trace")
	}

	d.node.kill()
	d.start()
	d.check(d.api.Call(t.Context(), http.MethodGet, "/sandbox", nil, nil))
	if left := traces(); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
	d.check(d.post("/kits/tools/machines", nil))
}
