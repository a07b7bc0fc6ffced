// Command bench runs archmax beside Eino, Deep Agents and a bare durable loop, on the same work in one run.
// On each database it sets the server beside DBOS Transact, and it counts what the server asks of PostgreSQL.
// Every runtime calls the same scripted model, so the differences are the runtimes' own.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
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

// postgresJobs start a PostgreSQL, and each prints a table of its own.
var postgresJobs = map[string]func(table io.Writer, archmax string, p *postgres, runs int) error{
	"durable": compareDurable, "idle": measureIdle, "webhook": measureWebhook,
}

// A cost is what one run of a job took.
type cost struct {
	wall         time.Duration
	peak, stored int64
	load
}

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 5, "how often each runtime does each job")
	only := flag.String("jobs", "cold,steps-30,steps-300,sessions-200,durable,idle,webhook", "the jobs to run; sessions-2000 is another, and the last three need PostgreSQL")
	peers := flag.String("peers", "floor,eino,deepagents", "what to run beside archmax in the jobs without PostgreSQL; deepagents needs Node.js")
	flag.Parse()
	names := strings.Split(*only, ",")
	chosen := slices.DeleteFunc(jobs, func(j job) bool { return !slices.Contains(names, j.name) })
	onPostgres := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return postgresJobs[name] == nil })
	if len(chosen)+len(onPostgres) != len(names) || *runs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if len(chosen) > 0 {
		if err := compare(chosen, append([]string{"archmax"}, strings.FieldsFunc(*peers, func(r rune) bool { return r == ',' })...), *runs); err != nil {
			log.Fatal(err)
		}
	}
	if len(onPostgres) > 0 {
		if err := runOnPostgres(onPostgres, *runs); err != nil {
			log.Fatal(err)
		}
	}
}

func newTable() *tabwriter.Writer {
	return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
}

func runOnPostgres(names []string, runs int) error {
	archmax, err := buildProgram("archmax")
	if err != nil {
		return err
	}
	p, err := startPostgres()
	if err != nil {
		return err
	}
	defer p.stop()
	for _, name := range names {
		fmt.Println()
		table := newTable()
		if err := errors.Join(postgresJobs[name](table, archmax, p, runs), table.Flush()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func compare(jobs []job, names []string, runs int) (err error) {
	runtimes := make([]runtime, len(names))
	for i, name := range names {
		if runtimes[i], err = build(name); err != nil {
			return fmt.Errorf("build %s: %w", name, err)
		}
	}
	table := newTable()
	defer table.Flush()
	fmt.Fprintln(table, "job\truntime\twall ms\tto archmax\tpeak MB\tstored KB\t")
	for _, j := range jobs {
		costs, err := takeTurns(names, runtimes, j, nil, runs)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		for i, c := range costs {
			fmt.Fprintf(table, "%s\t%s\t%.1f\t%.2f\t%.0f\t%.0f\t\n", j.name, names[i], c.wall.Seconds()*1000, float64(c.wall)/float64(costs[0].wall), float64(c.peak)/1e6, float64(c.stored)/1e3)
		}
	}
	return nil
}

// takeTurns gives each runtime's median cost. They use PostgreSQL unless p is nil.
func takeTurns(names []string, runtimes []runtime, j job, p *postgres, runs int) (medians []cost, _ error) {
	costs := make([][]cost, len(names))
	for round := range runs {
		for turn := range names {
			i := (round + turn) % len(names) // so that none always runs in another's wake
			c, err := measure(runtimes[i], j, p)
			if costs[i] = append(costs[i], c); err != nil {
				return nil, fmt.Errorf("%s: %w", names[i], err)
			}
		}
	}
	for _, all := range costs {
		medians = append(medians, median(all))
	}
	return medians, nil
}

func median(costs []cost) cost {
	return cost{
		wall: middle(costs, func(c cost) time.Duration { return c.wall }),
		peak: middle(costs, func(c cost) int64 { return c.peak }), stored: middle(costs, func(c cost) int64 { return c.stored }),
		load: load{middle(costs, func(c cost) int64 { return c.statements }), middle(costs, func(c cost) int64 { return c.commits })},
	}
}

func middle[T cmp.Ordered](costs []cost, of func(cost) T) T {
	return of(slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(of(a), of(b)) })[len(costs)/2])
}
