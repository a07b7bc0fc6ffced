//go:build linux

package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

// BenchmarkStart takes turns between Start and `runc run` of /bin/true, with the same files and the bundle that `runc spec` writes.
func BenchmarkStart(b *testing.B) {
	if rootless() {
		b.Skip("the bare runtime takes root")
	}
	const large = `mkdir /data; cd /data; head -c 300000000 /dev/urandom >big; for i in $(seq 20000); do echo $i >$i; done`
	for _, c := range []struct {
		name, script string
		outbound     bool
	}{{"small", "", false}, {"300MB-and-20000-files", large, false}, {"small-outbound", "", true}} {
		b.Run(c.name, func(b *testing.B) {
			n := busyboxNode(b, c.script)
			bundle := bareBundle(b, c.script)
			var bare, start, ready time.Duration
			for b.Loop() {
				began := time.Now()
				must(b, runOnHost(exec.Command("runc", "--root", bundle+"/state", "run", "--bundle", bundle, fmt.Sprint("bare-", os.Getpid()))))
				bare += time.Since(began)
				began = time.Now()
				m := n.start(Boot{Limits: Limits{Outbound: c.outbound}})
				start += time.Since(began)
				expect(b, m, "true", "")
				ready += time.Since(began)
				must(b, m.Stop(b.Context()))
			}
			b.ReportMetric(bare.Seconds()*1000/float64(b.N), "bare-ms")
			b.ReportMetric(float64(start)/float64(bare), "start/bare")
			b.ReportMetric(float64(ready)/float64(bare), "start+exec/bare")
		})
	}
}

func bareBundle(b *testing.B, script string) string {
	bundle := b.TempDir()
	must(b, unpack(bytes.NewReader(testenv.SandboxArchive(b)), bundle+"/rootfs", nil, 0, layerBounds))
	must(b, runOnHost(exec.Command("runc", "spec", "--bundle", bundle)))
	path := filepath.Join(bundle, "config.json")
	text, err := os.ReadFile(path)
	var config map[string]any
	must(b, errors.Join(err, json.Unmarshal(text, &config)))
	config["root"].(map[string]any)["readonly"] = false
	process := config["process"].(map[string]any)
	process["terminal"] = false
	set := func(args ...string) {
		process["args"] = args
		text, err := json.Marshal(config)
		must(b, errors.Join(err, os.WriteFile(path, text, 0o600)))
	}
	set("/bin/sh", "-c", script)
	must(b, runOnHost(exec.Command("runc", "--root", bundle+"/state", "run", "--bundle", bundle, fmt.Sprint("bare-", os.Getpid()))))
	set("/bin/true")
	return bundle
}
