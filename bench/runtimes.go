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

// A runtime does a job in a folder, with the model at a URL.
type runtime func(j job, dir, modelURL string) (cost, error)

func shell(dir string, command ...string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
	return cmd.Run()
}

func build(name string) (runtime, error) {
	program, err := filepath.Abs("../bin/" + name)
	if err != nil {
		return nil, err
	}
	switch name {
	case "archmax":
		return func(j job, dir, modelURL string) (cost, error) {
			if j.sessions > 1 {
				return throughServer(program, j, dir, modelURL)
			}
			return process(dir, modelURL, program, "run", "notes", "Go")
		}, shell("..", "go", "build", "-o", program, "./cmd/archmax")
	case "floor", "eino":
		return peer(program), shell(".", "go", "build", "-o", program, "./peers/"+name)
	case "deepagents":
		script, _ := filepath.Abs("peers/deepagents/run.mjs") // it has just worked
		return peer("node", script), shell("peers/deepagents", "npm", "install", "--silent", "--no-package-lock")
	}
	return nil, errors.New("there is no such peer; choose among floor, eino and deepagents")
}

// A peer takes the number of sessions as its last argument.
func peer(command ...string) runtime {
	return func(j job, dir, modelURL string) (cost, error) {
		return process(dir, modelURL, append(command, strconv.Itoa(j.sessions))...)
	}
}

// process times a program from its start to its exit.
func process(dir, modelURL string, command ...string) (cost, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "ARCHMAX_API_BASE_URL=" + modelURL, "ARCHMAX_API_KEY=none", "ARCHMAX_MODEL=scripted"}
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
func measure(run runtime, j job) (cost, error) {
	model := &scriptedModel{job: j}
	endpoint := httptest.NewServer(model)
	defer endpoint.Close()
	dir, err := os.MkdirTemp("", "archmax-bench-")
	if err != nil {
		return cost{}, err
	}
	defer os.RemoveAll(dir)
	files, _ := fs.Sub(workspace, "workspace") // it fails only for a malformed name
	if err := os.CopyFS(dir, files); err != nil {
		return cost{}, err
	}
	before := sizeOf(dir)
	c, err := run(j, dir, endpoint.URL)
	if made, want := int(model.calls.Load()), j.sessions*j.calls; err == nil && made != want {
		err = fmt.Errorf("it made %d model calls, and the job has %d", made, want)
	}
	c.stored = sizeOf(dir) - before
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
