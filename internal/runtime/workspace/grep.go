package workspace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/archmax/archmax/internal/base/document"
	"github.com/archmax/archmax/internal/base/textfile"
)

// The output modes of grep.
const (
	modeContent = "content"
	modeFiles   = "files_with_matches"
	modeCount   = "count"
)

const (
	// MaxPatternBytes bounds what grep looks for.
	MaxPatternBytes = 4096
	// excerptBytes is shown on each side of a match in a line over chunkBytes.
	excerptBytes = 500
)

// A grepper runs one call of grep.
type grepper struct {
	pattern []byte
	mode    string
	// left is how many more matching lines may be reported; cut is set once one
	// beyond them is found.
	left int
	cut  bool

	request *request
	reader  *bufio.Reader
	out     listing
	// notUTF8 and scanned are the files in which a match may have been missed.
	notUTF8, scanned []string
	// misread is set once a line of the current file proves not to be UTF-8 where that matters.
	misread bool
}

func (t *Tree) grep(r *request) (Result, error) {
	wanted := r.args.text("pattern")
	if len(wanted) > MaxPatternBytes {
		return Result{}, fmt.Errorf("the pattern is longer than the limit of %d bytes", MaxPatternBytes)
	}
	filter, err := fileFilter(r.args.text("glob"))
	if err != nil {
		return Result{}, err
	}
	most := r.args.number("max_count")
	g := &grepper{request: r, pattern: []byte(wanted), mode: r.args.text("output_mode"), left: most, reader: bufio.NewReaderSize(nil, chunkBytes)}
	v, err := t.search(r, filter, func(v *view, file node) bool {
		if r.Readable != nil && !r.Readable(file.canonical()) {
			return true
		}
		return g.visit(v, file)
	})
	if err != nil {
		return Result{}, err
	}
	result := g.out.result(v, "No matches found for pattern "+quote(wanted))
	if g.cut && !g.out.full {
		result.Text += fmt.Sprintf("\nNote: the search stopped after %d matching line(s). Raise max_count, or narrow the search.", most)
	}
	if len(g.notUTF8) > 0 {
		result.Text += fmt.Sprintf("\nNote: %d file(s), such as %s, are in another encoding than UTF-8, so their letters outside ASCII are neither found nor shown. %s.",
			len(g.notUTF8), g.notUTF8[0], encodingAdvice)
	}
	if len(g.scanned) > 0 {
		result.Text += fmt.Sprintf("\nNote: %d file(s), such as %s, have scans or pictures, which cannot be searched.", len(g.scanned), g.scanned[0])
	}
	return result, nil
}

// fileFilter turns grep's glob, which without a slash looks at base names, into
// one over relative paths.
func fileFilter(written string) (string, error) {
	if written == "" {
		return "**", nil
	}
	filter, err := searchGlob(written)
	if err != nil || strings.Contains(written, "/") {
		return filter, err
	}
	names := strings.TrimLeft(filter, "!")
	return filter[:len(filter)-len(names)] + "**/" + names, nil
}

func (g *grepper) visit(v *view, file node) bool {
	found, err := g.scan(v, file)
	if err != nil && !errors.Is(err, errNUL) {
		v.skipped++
	}
	if err == nil && g.misread {
		g.notUTF8 = append(g.notUTF8, file.shown)
	}
	if err != nil || found.count == 0 {
		return true
	}
	g.cut = found.count > g.left
	reported := min(found.count, g.left)
	g.left -= reported
	switch {
	case reported == 0:
	case g.mode == modeFiles:
		g.out.add(file.shown)
	case g.mode == modeCount:
		g.out.add(fmt.Sprintf("%s: %d", file.shown, reported))
	default:
		g.out.add(file.shown + ":")
		for _, line := range found.shown.lines {
			g.out.add(line)
		}
		g.out.full = g.out.full || found.shown.full
	}
	return !g.cut && !g.out.full
}

// matches is what one file holds. It is reported only once the whole file has
// proved to be text.
type matches struct {
	count int
	shown listing
}

// open gives the lines that read_file would give, so that a match's number leads there.
func (g *grepper) open(v *view, file node) (*stream, error) {
	p := v.tree.placeOf(file.canonical())
	if !p.isDocument(g.request) {
		return p.decodedStream(v.ctx, encoding.Nop)
	}
	c, err := p.convert(v.ctx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.Sections, func(s document.Section) bool { return s.Picture != nil }) {
		g.scanned = append(g.scanned, file.shown)
	}
	return c.stream(v.ctx), nil
}

func (g *grepper) scan(v *view, file node) (found matches, err error) {
	s, err := g.open(v, file)
	if err != nil {
		return found, err
	}
	defer s.Close()
	g.reader.Reset(textfile.WithoutLoneCR(s))
	g.misread = false
	wantsASCII := isASCII(string(g.pattern))
	for number := 1; found.count <= g.left; number++ {
		line, matched, err := g.nextLine()
		g.misread = g.misread || (matched || !wantsASCII) && !utf8.Valid(line)
		if matched {
			found.count++
			if g.mode == modeContent && found.count <= g.left && !found.shown.full {
				found.shown.add(fmt.Sprintf("  %d: %s", number, validText(line)))
			}
		}
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, err
		}
	}
	_, err = io.Copy(io.Discard, s)
	return found, err
}

// nextLine reads one line, and gives what to show of it if it matches.
func (g *grepper) nextLine() (shown []byte, matched bool, err error) {
	line, err := g.reader.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return g.longLine(line)
	}
	shown = withoutLineEnd(line)
	return shown, len(line) > 0 && bytes.Contains(shown, g.pattern), err
}

// longLine searches a line piece by piece, with enough overlap for a match
// that lies across two, and gives the text around the first match.
func (g *grepper) longLine(first []byte) (excerpt []byte, matched bool, err error) {
	window := bytes.Clone(first)
	for err = bufio.ErrBufferFull; ; {
		if at := bytes.Index(window, g.pattern); at >= 0 && !matched {
			around := window[max(0, at-excerptBytes):min(len(window), at+len(g.pattern)+excerptBytes)]
			excerpt, matched = fmt.Appendf(nil, "…%s…", bytes.ToValidUTF8(around, nil)), true
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return excerpt, matched, err
		}
		var piece []byte
		piece, err = g.reader.ReadSlice('\n')
		overlap := window[max(0, len(window)-len(g.pattern)-excerptBytes):]
		window = withoutLineEnd(append(append(window[:0], overlap...), piece...))
	}
}

func withoutLineEnd(line []byte) []byte {
	if rest, ended := bytes.CutSuffix(line, []byte{'\n'}); ended {
		return bytes.TrimSuffix(rest, []byte{'\r'})
	}
	return line
}
