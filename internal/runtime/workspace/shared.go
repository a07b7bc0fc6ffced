package workspace

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/archmax/archmax/internal/base/folder"
)

// A file in a writable mount is shared with other sessions. A session may change one
// only in the version that it knows, so that it never undoes work that it has not seen.

// A Memory is what a session knows of shared files, by canonical path.
type Memory interface {
	// Known returns the version that the session last read or wrote, or "" if there is none.
	Known(path string) string
	Learn(path, version string)
	// Age is the time since the session began.
	Age() time.Duration
}

// Remembering returns the same tree, except that changes to shared files are checked against memory.
func (t *Tree) Remembering(memory Memory) *Tree {
	view := *t
	view.memory = memory
	return &view
}

// A conflict refuses a change that could undo another writer's.
type conflict struct{ fault }

func (c conflict) Unwrap() error { return c.fault }

var (
	errChanged = conflict{"has changed since this session read it, so it was left alone. " +
		"Read it again from its start, then make your change to what it holds now"}
	errUnread = conflict{"was written by someone else after this session began, so it was left alone. " +
		"Read it, then make your change to what it holds now"}
	errContended = conflict{"keeps being changed by others, so it was left alone. Try again"}
)

// maxAttempts bounds how often an edit or an append starts over because another node wrote first.
const maxAttempts = 1000

// versions is nil for a file that is not shared.
func (p *place) versions() folder.Versioned {
	if p.source.Name == "" || p.source.writer == nil {
		return nil
	}
	writer := p.writer()
	listed, isListed := writer.(interface{ Versions() folder.Versioned })
	if isListed && listed.Versions() != nil {
		return listed.Versions()
	}
	// A list without versions is a trial's private view, whose times are those of live sessions' writes.
	return folder.Hashed{Files: writer, Turns: &p.source.changing, Undated: isListed}
}

// readVersion reads a shared file's version. Call it before reading the content, so that a
// change in between makes the next write fail and not succeed wrongly.
func (p *place) readVersion() error {
	versions := p.versions()
	if versions == nil {
		return nil
	}
	if p.memory == nil {
		version, _, err := versions.Version(p.name)
		p.version = version
		return p.fail(err)
	}
	sessionAge := p.memory.Age()
	version, age, err := versions.Version(p.name)
	p.version, p.known, p.recent = version, p.memory.Known(p.canonical), age != nil && *age < sessionAge
	return p.fail(err)
}

// outdated reports whether the session knows another version than the one that readVersion found.
func (p *place) outdated() bool { return p.known != "" && p.known != p.version }

// unread reports whether the session has not read the file, but may have listed or searched it
// before it last changed. That cannot be so for a file older than the session.
func (p *place) unread() bool { return p.known == "" && p.recent }

func (p *place) learn(version string) {
	if p.memory != nil && version != "" {
		p.memory.Learn(p.canonical, version)
	}
}

// learnIfNew remembers the version of a file that was only partly seen, as in a later
// page or a copy. It does not replace an outdated version.
func (p *place) learnIfNew() {
	if p.known == "" {
		p.learn(p.version)
	}
}

// checkCurrent refuses to destroy content that the session may not have seen.
func (p *place) checkCurrent() error {
	switch err := p.readVersion(); {
	case err != nil:
		return err
	case p.outdated():
		return p.fail(errChanged)
	case p.unread():
		return p.fail(errUnread)
	}
	return nil
}

// overwrite creates or replaces a file, unless that would undo another's change.
func (p *place) overwrite(content io.Reader) (int64, error) {
	if err := p.checkCurrent(); err != nil {
		return 0, err
	}
	size, err := p.writeOver(content)
	if err == nil {
		p.learn(p.version)
	}
	return size, err
}

// create fails with fs.ErrExist if the name is taken.
func (p *place) create(content io.Reader) (int64, error) {
	if p.versions() == nil {
		return p.write(content, false)
	}
	p.version = folder.Absent
	size, err := p.writeOver(content)
	if _, taken := errors.AsType[conflict](err); taken {
		return 0, fs.ErrExist
	}
	if err == nil {
		p.learn(p.version)
	}
	return size, err
}

// writeOver replaces the version that readVersion found, and sets version to the new one.
func (p *place) writeOver(content io.Reader) (int64, error) {
	versions := p.versions()
	if versions == nil {
		return p.write(content, true)
	}
	counted := &countingReader{Reader: content}
	version, err := versions.WriteIf(p.name, p.version, counted)
	if err != nil {
		return 0, p.failChange(err)
	}
	p.version = version
	return counted.size, nil
}

// removeFound deletes the version that readVersion found.
func (p *place) removeFound() error {
	versions := p.versions()
	if versions == nil {
		return p.remove()
	}
	err := versions.RemoveIf(p.name, p.version)
	if err == nil {
		p.learn(folder.Absent)
	}
	return p.failChange(err)
}

func (p *place) failChange(err error) error {
	switch {
	case !errors.Is(err, folder.ErrChanged):
		return p.fail(err)
	case p.known == "":
		return p.fail(errUnread)
	}
	return p.fail(errChanged)
}

// rewrite replaces a file with what derive makes of it, and starts over if another writer came between.
func (p *place) rewrite(r *request, derive func() (io.ReadCloser, error)) error {
	p.source.editing.Lock()
	defer p.source.editing.Unlock()
	for range maxAttempts {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		if err := p.readVersion(); err != nil {
			return err
		}
		content, err := derive()
		if err != nil {
			return err
		}
		// The session knows the result only if it knew what it was made from.
		knew := !p.outdated() && !p.unread()
		_, err = p.writeOver(content)
		_ = content.Close()
		if _, lostRace := errors.AsType[conflict](err); lostRace {
			continue
		}
		if err == nil && knew {
			p.learn(p.version)
		}
		return err
	}
	return p.fail(errContended)
}

type countingReader struct {
	io.Reader
	size int64
}

func (c *countingReader) Read(into []byte) (int, error) {
	n, err := c.Reader.Read(into)
	c.size += int64(n)
	return n, err
}
