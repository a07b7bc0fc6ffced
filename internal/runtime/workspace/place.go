package workspace

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/spec/policy"
)

// The limits of a canonical path.
const (
	MaxPathBytes    = 1024
	MaxSegmentBytes = 255
	MaxPathDepth    = 64
)

// A place is a path of the tree, together with the source that holds it.
type place struct {
	source *source
	fence  Fence // nil if there is none
	// written is the path as the caller gave it, and name its name in the source.
	written, canonical, name string
	info                     fs.FileInfo // nil if nothing is there

	memory Memory // nil if changes are held to nothing that was read before
	// readVersion sets these for a shared file: its version, the version that the session
	// knows, and whether it was written after the session began.
	version, known string
	recent         bool
}

// locate finds the source that holds a path, without touching a file.
func (t *Tree) locate(written string) (*place, error) {
	canonical, err := policy.Canonical(written)
	switch {
	case err != nil:
		return nil, failure(written, errEscape)
	case policy.Internal(canonical):
		return nil, failure(written, errRuntime)
	case !withinLimits(canonical):
		return nil, failure(written, faultf("is too long: the limits are %d bytes, %d bytes a name and %d levels",
			MaxPathBytes, MaxSegmentBytes, MaxPathDepth))
	}
	p := t.placeOf(canonical)
	p.written = written
	return p, nil
}

func (t *Tree) placeOf(canonical string) *place {
	s := cmp.Or(t.workspace.mountAt(canonical), t.session)
	return &place{source: s, fence: t.fence, memory: t.memory, written: canonical, canonical: canonical, name: path.Join(".", s.base, canonical[len(s.Name):])}
}

func withinLimits(canonical string) bool {
	for segment := range strings.SplitSeq(canonical, "/") {
		if len(segment) > MaxSegmentBytes {
			return false
		}
	}
	return len(canonical) <= MaxPathBytes && strings.Count(canonical, "/") < MaxPathDepth
}

// file finds a regular file.
func (t *Tree) file(written string) (*place, error) {
	p, err := t.fileOrNothing(written)
	if err == nil && p.info == nil {
		return nil, p.fail(fs.ErrNotExist)
	}
	return p, err
}

// fileOrNothing finds a place where a regular file is or could be.
func (t *Tree) fileOrNothing(written string) (*place, error) {
	p, err := t.locate(written)
	if err != nil {
		return nil, err
	}
	if err := t.checkLayout(p.canonical); err != nil {
		return nil, p.fail(err)
	}
	switch err := p.stat(); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, p.fail(err)
	case p.info.IsDir():
		return nil, p.fail(errDirectory)
	case !p.info.Mode().IsRegular():
		return nil, p.fail(errSpecial)
	}
	return p, nil
}

// checkLayout refuses a file where the tree needs a directory, and the reverse,
// even before either is stored.
func (t *Tree) checkLayout(canonical string) error {
	if policy.Within(policy.Attachments, canonical) || policy.Reserved(canonical) && !strings.Contains(canonical, "/") {
		return errDirectory
	}
	if first, _, _ := strings.Cut(canonical, "/"); first != policy.Scratchpad && strings.EqualFold(first, policy.Scratchpad) {
		return errSpelling // where case is ignored, it would take the scratchpad's place
	}
	for _, s := range t.workspace.mounts {
		switch {
		case s.File && canonical == s.Name:
		case policy.Within(s.Name, canonical):
			return errDirectory
		case s.File && policy.Within(canonical, s.Name):
			return errUnderFile
		}
	}
	return nil
}

// stat sets info, after checking that no segment is a link.
func (p *place) stat() error {
	fsys := p.source.fsys
	if p.name == "." || p.source.Name != "" && p.source.base == "" {
		// The root of a mount may be a link too, as that of an fs.Sub can.
		root, err := fs.Lstat(fsys, ".")
		if err == nil && root.Mode()&fs.ModeSymlink != 0 {
			return errLink
		}
		if p.name == "." {
			p.info = root
			return err
		}
	}
	for end := 1; ; end++ {
		if end < len(p.name) && p.name[end] != '/' {
			continue
		}
		info, err := entryInfo(fsys, p.name[:end])
		switch {
		case err != nil:
			return err
		case info.Mode()&fs.ModeSymlink != 0:
			return errLink
		case end == len(p.name):
			p.info = info
			return nil
		case !info.IsDir():
			return errUnderFile
		}
	}
}

// entryInfo describes the directory entry that is spelled exactly like the last
// segment of name. Many file systems open one file under several spellings,
// and the rules know it by one.
func entryInfo(fsys fs.FS, name string) (fs.FileInfo, error) {
	dir, base := path.Split(name)
	links, knowsLinks := fsys.(fs.ReadLinkFS)
	if knowsLinks {
		info, err := links.Lstat(name)
		if err != nil {
			return nil, err
		}
		if _, exact := fsys.(interface{ KnowsOneSpelling() }); exact {
			return info, nil
		}
		// If the opposite case finds nothing, spelling counts here, and the
		// directory need not be read.
		if opposite, ascii := oppositeCase(base); ascii {
			if _, err := links.Lstat(dir + opposite); errors.Is(err, fs.ErrNotExist) {
				return info, nil
			}
		}
	}
	entries, err := fs.ReadDir(fsys, path.Clean(dir))
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == base }); i >= 0 {
		return entries[i].Info()
	}
	if !knowsLinks && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), base) }) {
		return nil, fs.ErrNotExist
	}
	return nil, errSpelling
}

func oppositeCase(name string) (opposite string, ascii bool) {
	ascii = true
	opposite = strings.Map(func(r rune) rune {
		ascii = ascii && r < utf8.RuneSelf
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, name)
	return opposite, ascii
}

func (p *place) fail(err error) error { return failure(p.written, err) }

func (p *place) open() (fs.File, error) {
	file, err := p.source.fsys.Open(p.name)
	return file, p.fail(err)
}

// A Fence is a session's folder that can also refuse the session's writes to mounts. A host
// uses it to stop a process that has lost its hold on the session.
type Fence interface {
	Guard(mount folder.Writable) folder.Writable
}

func (p *place) writer() folder.Writable {
	if p.fence == nil || p.source.Name == "" {
		return p.source.writer
	}
	return p.fence.Guard(p.source.writer)
}

func (p *place) write(content io.Reader, replace bool) (int64, error) {
	if p.source.writer == nil {
		return 0, p.fail(errReadOnly)
	}
	size, err := p.writer().WriteFile(p.name, content, replace)
	return size, p.fail(err)
}

func (p *place) remove() error {
	if p.source.writer == nil {
		return p.fail(errReadOnly)
	}
	return p.fail(p.writer().Remove(p.name))
}

// is reports whether two places are one file, as they can be through two mounts.
func (p *place) is(other *place) bool {
	return p.canonical == other.canonical ||
		p.name == other.name && sameFS(p.source.fsys, other.source.fsys) ||
		p.info != nil && other.info != nil && os.SameFile(p.info, other.info)
}
