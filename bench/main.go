// Command bench runs archmax beside Eino, Deep Agents and a bare durable loop, on the same work in one run.
// Every runtime calls the same scripted model, so the differences are the runtimes' own.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A job is some sessions at once, each of which makes so many model calls and writes a file after all but the last.
type job struct {
	name            string
	sessions, calls int
	// latency is how long the model takes for an answer.
	latency time.Duration
}

var jobs = []job{
	{name: "cold", sessions: 1, calls: 1},
	{name: "steps-30", sessions: 1, calls: 30},
	{name: "steps-300", sessions: 1, calls: 300},
	{name: "sessions-200", sessions: 200, calls: 10},
	{name: "sessions-2000", sessions: 2000, calls: 10, latency: time.Second},
}

// A cost is what one run of a job took.
type cost struct {
	wall         time.Duration
	peak, stored int64
}

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 5, "how often each runtime does each job")
	only := flag.String("jobs", "cold,steps-30,steps-300,sessions-200", "the jobs to run; sessions-2000 is another")
	peers := flag.String("peers", "floor,eino,deepagents", "what to run beside archmax; deepagents needs Node.js")
	flag.Parse()
	chosen := slices.DeleteFunc(jobs, func(j job) bool { return !slices.Contains(strings.Split(*only, ","), j.name) })
	if len(chosen) == 0 || *runs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := compare(chosen, append([]string{"archmax"}, strings.FieldsFunc(*peers, func(r rune) bool { return r == ',' })...), *runs); err != nil {
		log.Fatal(err)
	}
}

func compare(jobs []job, names []string, runs int) (err error) {
	runtimes := make([]runtime, len(names))
	for i, name := range names {
		if runtimes[i], err = build(name); err != nil {
			return fmt.Errorf("build %s: %w", name, err)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer table.Flush()
	fmt.Fprintln(table, "job\truntime\twall ms\tto archmax\tpeak MB\tstored KB\t")
	for _, j := range jobs {
		costs := make([][]cost, len(names))
		for round := range runs {
			for turn := range names {
				i := (round + turn) % len(names) // so that none always runs in another's wake
				c, err := measure(runtimes[i], j)
				if costs[i] = append(costs[i], c); err != nil {
					return fmt.Errorf("%s, %s: %w", j.name, names[i], err)
				}
			}
		}
		for i, name := range names {
			c := median(costs[i])
			fmt.Fprintf(table, "%s\t%s\t%.1f\t%.2f\t%.0f\t%.0f\t\n", j.name, name, c.wall.Seconds()*1000, float64(c.wall)/float64(median(costs[0]).wall), float64(c.peak)/1e6, float64(c.stored)/1e3)
		}
	}
	return nil
}

func median(costs []cost) cost {
	return cost{middle(costs, func(c cost) time.Duration { return c.wall }), middle(costs, func(c cost) int64 { return c.peak }), middle(costs, func(c cost) int64 { return c.stored })}
}

func middle[T cmp.Ordered](costs []cost, of func(cost) T) T {
	return of(slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(of(a), of(b)) })[len(costs)/2])
}
