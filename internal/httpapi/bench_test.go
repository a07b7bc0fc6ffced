package httpapi

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

// A shape says where an environment's files lie, and what the edited one is.
type shape struct {
	name   string
	file   func(i int) (path, content string)
	edited int
}

func skill(i int) (string, string) {
	return fmt.Sprintf("skills/s%d/SKILL.md", i), "---\ndescription: A skill\n---\n"
}

var shapes = []shape{
	{"a skill's asset", func(i int) (string, string) {
		if i%10 == 0 {
			return skill(i / 10)
		}
		return fmt.Sprintf("skills/s%d/assets/%d.md", i/10, i), fmt.Sprint(i)
	}, 1},
	{"a workflow", func(i int) (string, string) {
		if i%10 > 0 {
			return fmt.Sprintf("workflows/w%d/notes/%d.md", i/20, i), fmt.Sprint(i)
		} else if i%20 > 0 {
			return skill(i / 20)
		}
		return fmt.Sprintf("workflows/w%d/workflow.yaml", i/20), "instructions: Work.\nstates: { a: { triggers: { manual: }, instructions: Work. } }\n"
	}, 0},
	{"one flat folder", func(i int) (string, string) { return fmt.Sprintf("notes/%d.md", i), fmt.Sprint(i) }, 0},
}

// grown gives a round of saving and publishing in an environment of that size, which reports what each took.
func (s shape) grown(b *testing.B, database string, fileCount, versionCount int) func() (save, publish time.Duration) {
	if database != "" {
		database = testenv.Postgres(b)
	}
	owner := newWorld(b, database).withAgent()
	var all []map[string]string
	for i := range fileCount {
		path, content := s.file(i)
		all = append(all, map[string]string{"path": path, "content": content})
	}
	owner.want(200, "POST "+mainEnv+"/files", object("files", all))
	edits := 0
	round := func() (save, publish time.Duration) {
		edits++
		path, content := s.file(s.edited)
		started := time.Now()
		owner.save(mainEnv, path, fmt.Sprintf("%s\n# %d\n", content, edits))
		save = time.Since(started)
		owner.publish(mainEnv)
		return save, time.Since(started) - save
	}
	for range versionCount {
		round()
	}
	return round
}

// BenchmarkGrowth takes turns between 500 files with 100 versions and 5,000 with
// 1,000, through HTTP, and reports medians.
func BenchmarkGrowth(b *testing.B) {
	for _, database := range []string{"", "postgres"} {
		for _, s := range shapes {
			b.Run(cmp.Or(database, "sqlite")+"/"+s.name, func(b *testing.B) {
				rounds := []func() (time.Duration, time.Duration){s.grown(b, database, 500, 100), s.grown(b, database, 5000, 1000)}
				times := map[string]*[2][]time.Duration{"save": {}, "publish": {}}
				for b.Loop() {
					for size, round := range rounds {
						save, publish := round()
						times["save"][size], times["publish"][size] = append(times["save"][size], save), append(times["publish"][size], publish)
					}
				}
				for act, took := range times {
					small, large := median(took[0]), median(took[1])
					b.ReportMetric(large*1000, act+"-ms")
					b.ReportMetric(large/small, act+"-ratio")
				}
			})
		}
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}
