// Package revision reads a folder as it was in a commit, through the user's git.
package revision

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
	"testing/fstest"
)

// The limits of what is read.
const (
	maxBytes = 512 << 20
	maxFiles = 100_000
)

// ErrUnknown means that git knows no commit by the name.
var ErrUnknown = errors.New("unknown revision")

// Resolve returns the commit that a name means in the repository that holds dir.
func Resolve(ctx context.Context, dir, name string) (commit string, err error) {
	if strings.HasPrefix(name, "-") {
		return "", ErrUnknown
	}
	out, err := git(ctx, dir, "rev-parse", "--verify", "--quiet", name+"^{commit}").Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		if reason, _, _ := strings.Cut(strings.TrimPrefix(string(exit.Stderr), "fatal: "), "\n"); reason != "" {
			return "", fmt.Errorf("git: %s", reason)
		}
		return "", ErrUnknown
	}
	if commit = strings.TrimSpace(string(out)); strings.HasPrefix(commit, "^") {
		return "", ErrUnknown
	}
	return commit, err
}

func git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	return cmd
}

// Read returns the named files and folders of dir as a commit has them, with links
// followed. It reads objects and not an archive, from which the commit's own
// .gitattributes could hide a file.
func Read(ctx context.Context, dir, commit string, names []string) (fs.FS, error) {
	prefix, err := git(ctx, dir, "rev-parse", "--show-prefix").Output()
	if err != nil {
		return nil, fmt.Errorf("git rev-parse: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := git(ctx, dir, "cat-file", "--batch", "--follow-symlinks")
	requests, errIn := cmd.StdinPipe()
	answers, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		return nil, err
	}
	defer func() {
		stop()
		_ = cmd.Wait() // it was killed
	}()
	r := &reader{
		requests: requests, answers: bufio.NewReader(answers), hashBytes: len(commit) / 2,
		base: commit + ":" + strings.TrimSuffix(string(prefix), "\n"), files: fstest.MapFS{},
	}
	for _, name := range names {
		if err := r.copy(name); err != nil {
			return nil, err
		}
	}
	return r.files, nil
}

type reader struct {
	requests  io.Writer
	answers   *bufio.Reader
	base      string
	hashBytes int
	files     fstest.MapFS
	bytes     int
	objects   int
}

func (r *reader) copy(name string) error {
	if r.objects++; r.objects > maxFiles {
		return fmt.Errorf("the revision has more than the limit of %d files; compare folders instead", maxFiles)
	}
	kind, data, err := r.object(name)
	switch {
	case err != nil:
		return fmt.Errorf("read %q from git: %w", name, err)
	case kind == "blob":
		r.files[name] = &fstest.MapFile{Data: data}
	case kind == "tree":
		return r.copyTree(name, data)
	case kind != "": // left out, it would read as removed
		return fmt.Errorf("%q is a link that git cannot follow inside the repository; compare folders instead", name)
	}
	return nil
}

// copyTree reads entries of the form "<mode> <name>\x00<hash>".
func (r *reader) copyTree(dir string, entries []byte) error {
	for len(entries) > 0 {
		entry, rest, _ := bytes.Cut(entries, []byte{0})
		mode, name, _ := strings.Cut(string(entry), " ")
		entries, name = rest[min(r.hashBytes, len(rest)):], dir+"/"+name
		switch {
		case mode == "160000":
			return fmt.Errorf("%q is a submodule, so this repository does not have its content; compare folders instead", name)
		case strings.ContainsAny(name, "\r\n") || !fs.ValidPath(name):
			return fmt.Errorf("the file name %q cannot be read; compare folders instead", name)
		}
		if err := r.copy(name); err != nil {
			return err
		}
	}
	return nil
}

// object returns no kind for a name that is missing.
func (r *reader) object(name string) (kind string, data []byte, err error) {
	if _, err := io.WriteString(r.requests, r.base+name+"\n"); err != nil {
		return "", nil, err
	}
	header, err := r.answers.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return "", nil, err
	}
	fields := strings.Fields(header) // a hash unless it is about a link, then the kind and the size
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil {
		return "", nil, fmt.Errorf("unexpected answer %q", header)
	}
	if r.bytes += size; r.bytes > maxBytes {
		return "", nil, fmt.Errorf("the revision is larger than the limit of %d MiB; compare folders instead", maxBytes>>20)
	}
	data = make([]byte, size+1)
	_, err = io.ReadFull(r.answers, data)
	return fields[len(fields)-2], data[:size], err
}
