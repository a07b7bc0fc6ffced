package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

//go:embed workspace
var workspace embed.FS

// A place is where one run happens.
type place struct {
	dir, modelURL string
	database      *database
}

// A runtime does a job.
type runtime func(job, place) (cost, error)

func shell(dir string, command ...string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
	return cmd.Run()
}

// buildProgram compiles archmax or a peer that is written in Go, and gives its path.
func buildProgram(name string) (string, error) {
	program, err := filepath.Abs("../bin/" + name)
	if err != nil {
		return "", err
	}
	if name == "archmax" {
		return program, shell("..", "go", "build", "-o", program, "./cmd/archmax")
	}
	return program, shell(".", "go", "build", "-o", program, "./peers/"+name)
}

func build(name string) (runtime, error) {
	switch name {
	case "archmax":
		program, err := buildProgram(name)
		return func(j job, at place) (cost, error) {
			if j.sessions > 1 {
				return throughServer(program, j, at)
			}
			return process(at, program, "run", "notes", "Go")
		}, err
	case "floor", "eino":
		program, err := buildProgram(name)
		return peer(program), err
	case "deepagents":
		script, _ := filepath.Abs("peers/deepagents/run.mjs") // it has just worked
		return peer("node", script), shell("peers/deepagents", "npm", "install", "--silent", "--no-package-lock")
	}
	return nil, errors.New("there is no such peer; choose among floor, eino and deepagents, or run the job durable for DBOS")
}

// A peer takes the number of sessions as its last argument.
func peer(command ...string) runtime {
	return func(j job, at place) (cost, error) {
		return process(at, append(command, strconv.Itoa(j.sessions))...)
	}
}

// process times a program from its start to its exit.
func process(at place, command ...string) (cost, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = at.dir, []string{"PATH=" + os.Getenv("PATH"), "ARCHMAX_API_BASE_URL=" + at.modelURL, "ARCHMAX_API_KEY=none", "ARCHMAX_MODEL=scripted"}
	started := time.Now()
	output, err := cmd.CombinedOutput()
	wall := time.Since(started)
	if err != nil || !strings.Contains(string(output), "done") {
		if err == nil {
			err = errors.New("it did not finish")
		}
		return cost{}, fmt.Errorf("%w: %s", err, output[max(0, len(output)-1000):])
	}
	return cost{wall: wall, peak: peakOf(cmd.ProcessState)}, nil
}

// measure fails unless the runtime made exactly the job's calls.
func measure(run runtime, j job, p *postgres) (cost, error) {
	model := &scriptedModel{job: j}
	endpoint := httptest.NewServer(model)
	defer endpoint.Close()
	c, err := inNewPlace(p, func(at place) (cost, error) {
		at.modelURL = endpoint.URL
		return run(j, at)
	})
	if made, want := int(model.calls.Load()), j.sessions*j.calls; err == nil && made != want {
		err = fmt.Errorf("it made %d model calls, and the job has %d", made, want)
	}
	return c, err
}

// inNewPlace gives a run a folder with the workspace in it, and a database unless p is nil.
func inNewPlace(p *postgres, run func(place) (cost, error)) (c cost, err error) {
	var at place
	if at.dir, err = os.MkdirTemp("", "archmax-bench-"); err != nil {
		return c, err
	}
	defer os.RemoveAll(at.dir)
	files, _ := fs.Sub(workspace, "workspace") // it fails only for a malformed name
	if err := os.CopyFS(at.dir, files); err != nil {
		return c, err
	}
	if p != nil {
		if at.database, err = p.newDatabase(); err != nil {
			return c, err
		}
		defer func() { err = errors.Join(err, at.database.drop()) }()
	}
	before := sizeOf(at.dir)
	c, err = run(at)
	c.stored = sizeOf(at.dir) - before
	return c, err
}

func sizeOf(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error { // a file that cannot be read counts as none
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}

// peakOf reads Linux's kibibytes. It is never below what this process had when it started the other.
func peakOf(ended *os.ProcessState) int64 { return ended.SysUsage().(*syscall.Rusage).Maxrss << 10 }
