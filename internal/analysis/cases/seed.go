package cases

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
)

const maxFixtureBytes = 100 << 20

// A seed is a file that the session has before the first step.
type seed struct {
	field *yamldoc.Field
	// target is canonical, and empty if the path leads to no file.
	target string
	// from is relative to tests/. Without it the field is the content.
	from string
}

func readSeeds(files *yamldoc.Field) []seed {
	var seeds []seed
	for _, field := range files.Entries() {
		read := seed{field: field}
		read.target, _ = policy.Canonical(field.Key)
		if from := field.Get("from"); from.Present() && len(field.Node.Entries) == 1 {
			read.from = from.Text()
		}
		seeds = append(seeds, read)
	}
	return seeds
}

func (s *suite) checkSeeds(files *yamldoc.Field, seeds []seed) {
	writers := map[string]int{}
	for _, seed := range seeds {
		writers[seed.target]++
	}
	for _, seed := range seeds {
		name := yamldoc.Quote(seed.field.Key)
		if problem := seed.checkTarget(writers); problem != "" {
			seed.field.AtKey().Errorf(codeInvalid, "workspace cannot seed %s: %s.", name, problem)
		}
		if seed.from == "" {
			continue
		}
		if problem := s.checkFixture(seed.from); problem != "" {
			files.At(seed.field.Get("from").Position()).Errorf(codeFixture, "workspace takes %s from %s, which %s. The path is relative to %s/.",
				name, yamldoc.Quote(seed.from), problem, s.dir)
		}
	}
}

func (s seed) checkTarget(writers map[string]int) (problem string) {
	switch {
	case s.target == "" || strings.HasSuffix(s.field.Key, "/") || policy.Within(policy.Attachments, s.target):
		return "that is no file inside the session; use a path such as scratchpad/notes.txt"
	case len(s.target) > workspace.MaxPathBytes:
		return fmt.Sprintf("the path is longer than %d bytes", workspace.MaxPathBytes)
	case !policy.Plain(s.field.Key):
		return "the path has a backslash, an invisible character, or a space at the end of a name"
	case policy.Internal(s.target) || policy.Offload(s.target) || policy.Within(s.target, policy.Workflows):
		return "that folder is the runtime's; use a path such as scratchpad/notes.txt"
	case writers[s.target] > 1:
		return "another entry names the same file"
	}
	for dir := path.Dir(s.target); dir != "."; dir = path.Dir(dir) {
		if writers[dir] > 0 {
			return fmt.Sprintf("another entry makes %s a file", yamldoc.Quote(dir))
		}
	}
	return ""
}

func (s *suite) checkFixture(from string) (problem string) {
	if strings.Contains(from, `\`) {
		return "has a backslash where it needs /"
	}
	if from = path.Clean(from); !fs.ValidPath(from) {
		return "is outside the tests folder"
	}
	var info fs.FileInfo
	at := s.dir
	for segment := range strings.SplitSeq(from, "/") {
		var err error
		at = path.Join(at, segment)
		switch info, err = fs.Lstat(s.authored, at); {
		case errors.Is(err, fs.ErrNotExist):
			return "does not exist"
		case err != nil:
			return "cannot be read: " + yamldoc.Quote(err.Error())
		case info.Mode()&fs.ModeSymlink != 0:
			return "goes through a link, and links are not followed"
		}
	}
	switch {
	case !info.Mode().IsRegular():
		return "is not a file"
	case info.Size() > maxFixtureBytes:
		return fmt.Sprintf("is larger than the limit of %d MiB", maxFixtureBytes>>20)
	}
	return ""
}

// plant writes a case's files into its session, and into the mounts that are its own. It fails
// if the host's tree has no place for one of them.
func (s *suite) plant(ctx context.Context, setup assemble.Setup, own []string, sessionID string, c *testCase) (err error) {
	if len(c.seeds) == 0 {
		return nil
	}
	var inSession []seed
	for _, seed := range c.seeds {
		at := slices.IndexFunc(setup.Mounts(), func(m workspace.Mount) bool {
			return slices.Contains(own, m.Name) && strings.HasPrefix(seed.target, m.Name+"/")
		})
		if at >= 0 {
			mount := setup.Mounts()[at]
			err = s.write(mount.FS.(folder.Writable), strings.TrimPrefix(seed.target, mount.Name+"/"), seed)
		} else {
			inSession, err = append(inSession, seed), checkPlace(setup.Workspace(), seed.target)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: workspace cannot seed %s: %w", c.file, seed.field.AtKey().Position().Line, yamldoc.Quote(seed.field.Key), err)
		}
	}
	journal, err := setup.Store.Hold(ctx, sessionID)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, journal.Release()) }()
	for _, seed := range inSession {
		if err := s.write(journal.Files(), seed.target, seed); err != nil {
			return fmt.Errorf("seed %s: %w", yamldoc.Quote(seed.target), err)
		}
	}
	return nil
}

func checkPlace(shared *workspace.Workspace, target string) error {
	mounts := shared.Mounts()
	if i := slices.IndexFunc(mounts, func(m policy.Mount) bool { return policy.Within(target, m.Name) }); i >= 0 {
		return fmt.Errorf("'%s' is a mount, which all sessions share; use a path such as scratchpad/notes.txt", mounts[i].Name)
	}
	if _, err := shared.Tree(folder.NewMemory()).Size(target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *suite) write(files folder.Writable, name string, seed seed) error {
	content, err := s.open(seed)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = files.WriteFile(name, content, true)
	return err
}

func (s *suite) open(seed seed) (io.ReadCloser, error) {
	switch {
	case seed.from != "":
		return s.authored.Open(path.Join(s.dir, seed.from))
	case seed.field.Is(yamldoc.String):
		return io.NopCloser(strings.NewReader(seed.field.Node.Text)), nil
	}
	var indented bytes.Buffer
	err := json.Indent(&indented, seed.field.Node.AppendJSON(nil), "", "  ")
	return io.NopCloser(&indented), err
}
