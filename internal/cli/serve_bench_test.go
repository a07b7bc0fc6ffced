package cli

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv"
)

// peakMB is the most memory that the node has had. It needs Linux.
func (d *deployment) peakMB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.node.Process.Pid))
	d.check(err)
	peak, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return peak * 1024 / 1e6
}

// BenchmarkGigabyte stores 1 GiB and reads it back, and reports the server's peak memory.
func BenchmarkGigabyte(b *testing.B) {
	for _, store := range []string{"folder", "s3"} {
		b.Run(store, func(b *testing.B) {
			var settings []string
			if store == "s3" {
				endpoint, prefix := testenv.S3(b)
				settings = []string{"ARCHMAX_BLOBS=s3://" + testenv.S3Bucket + "/" + prefix + "?endpoint=" + endpoint, "AWS_ACCESS_KEY_ID=" + testenv.S3KeyID, "AWS_SECRET_ACCESS_KEY=" + testenv.S3Secret}
			}
			d := deploy(b, settings...)
			const size, file = 1 << 30, mainEnv + "/storage/big/file"
			for b.Loop() {
				d.check(d.api.Send(b.Context(), client.Request{Method: http.MethodPut, Path: file, Body: io.LimitReader(rand.NewChaCha8([32]byte{}), size), Size: size}, nil))
				content, err := d.api.Open(b.Context(), client.Request{Method: http.MethodGet, Path: file})
				d.check(err)
				if read, err := io.Copy(io.Discard, content); read != size {
					b.Fatal(read, err)
				}
			}
			b.ReportMetric(d.peakMB(), "peak-MB")
		})
	}
}

// withParked parks one session, and copies its rows.
func withParked(b *testing.B, count int) *deployment {
	d := deploy(b)
	d.runs("states:\n  review: { type: human, triggers: { manual: }, instructions: Check it., transitions: [{ to: pay, description: It is right. }] }\n  pay: { instructions: Pay. }\n",
		testenv.Model(b, func(testenv.ModelCall) testenv.ModelAnswer { return testenv.ModelAnswer{Say: "Done."} }))
	d.check(d.post(mainEnv+"/sessions?wait=true", map[string]string{"workflow": "work", "mode": "production", "message": "Go", "sessionId": "s"}))
	d.node.kill()
	data, err := db.OpenSQLite(d.dir+"/archmax-data/archmax.db", time.Now)
	d.check(err)
	defer data.Close()
	d.check(data.Write(context.Background(), func(tx *db.Tx) error {
		script := fmt.Sprintf("CREATE TEMP TABLE copies AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT i FROM n;", count)
		for _, table := range []string{"sessions", "session_records", "session_events", "firings"} {
			columns, err := db.All[string](tx, "SELECT name FROM pragma_table_info($1)", table)
			d.check(err)
			for i, column := range columns {
				if slices.Contains([]string{"id", "session_id", "name"}, column) {
					columns[i] += " || i"
				}
			}
			script += fmt.Sprintf("INSERT INTO %s SELECT %s FROM %[1]s, copies;", table, strings.Join(columns, ", "))
		}
		return tx.Exec(script)
	}))
	d.start()
	return d
}

// BenchmarkParked takes turns between 1,000 and 100,000 parked sessions, and reports medians.
func BenchmarkParked(b *testing.B) {
	sizes, decided := []*deployment{withParked(b, 1000), withParked(b, 100_000)}, 0
	times := map[string]*[2][]float64{"list": {}, "decide": {}}
	for b.Loop() {
		decided++
		for size, d := range sizes {
			started := time.Now()
			d.check(d.api.Call(b.Context(), http.MethodGet, mainEnv+"/sessions?status=awaiting_decision", nil, nil))
			listed := time.Now()
			d.check(d.post(fmt.Sprintf("%s/sessions/s%d/decide?wait=true", mainEnv, decided), map[string]string{"to": "pay"}))
			times["list"][size] = append(times["list"][size], listed.Sub(started).Seconds())
			times["decide"][size] = append(times["decide"][size], time.Since(listed).Seconds())
		}
	}
	for act, took := range times {
		small, large := slices.Sorted(slices.Values(took[0]))[decided/2], slices.Sorted(slices.Values(took[1]))[decided/2]
		b.ReportMetric(large*1000, act+"-ms")
		b.ReportMetric(large/small, act+"-ratio")
	}
	b.ReportMetric(sizes[1].peakMB(), "peak-MB")
}
