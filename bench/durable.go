package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
)

var durableJob = job{name: "durable", sessions: 200, calls: 10}

// compareDurable sets the server beside DBOS Transact on each database. A step is a model call and the file that it asks for.
func compareDurable(table io.Writer, archmax string, p *postgres, runs int) error {
	dbos, err := buildProgram("dbos")
	if err != nil {
		return err
	}
	names := []string{"archmax", "dbos"}
	runtimes := []runtime{
		func(j job, at place) (cost, error) { return throughServer(archmax, j, at) },
		func(j job, at place) (cost, error) { return throughDBOS(dbos, j, at) },
	}
	steps := float64(durableJob.sessions * durableJob.calls)
	fmt.Fprintln(table, "database\truntime\tsteps a second\tto dbos\tstatements a step\t")
	for _, on := range []*postgres{nil, p} {
		costs, err := takeTurns(names, runtimes, durableJob, on, runs)
		if err != nil {
			return err
		}
		for i, c := range costs {
			kind, statements := "SQLite", "-"
			if on != nil {
				kind, statements = "PostgreSQL", fmt.Sprintf("%.1f", float64(c.statements)/steps)
			}
			fmt.Fprintf(table, "%s\t%s\t%.0f\t%.2f\t%s\t\n", kind, names[i], steps/c.wall.Seconds(), float64(costs[1].wall)/float64(c.wall), statements)
		}
	}
	return nil
}

// throughDBOS leaves out the peer's start and its migrations, as throughServer does archmax's.
func throughDBOS(program string, j job, at place) (c cost, err error) {
	url := "sqlite:dbos.db"
	if at.database != nil {
		url = at.database.url()
	}
	cmd := exec.Command(program, url, strconv.Itoa(j.sessions))
	cmd.Dir, cmd.Env, cmd.Stderr = at.dir, []string{"ARCHMAX_API_BASE_URL=" + at.modelURL}, os.Stderr
	input, _ := cmd.StdinPipe() // these fail only on a second call
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	defer func() { _ = input.Close(); err = errors.Join(err, cmd.Wait()) }()
	lines := bufio.NewScanner(output)
	expect := func(word string) error {
		if !lines.Scan() || lines.Text() != word {
			return fmt.Errorf("it did not say %q", word)
		}
		return nil
	}
	if err := expect("ready"); err != nil {
		return c, err
	}
	return at.database.during(func() error { return errors.Join(input.Close(), expect("done")) })
}
