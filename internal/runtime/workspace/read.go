package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/textfile"
)

// MaxTextBytes bounds the text that is held whole: a file that edit_file
// changes, and what a script reads in one call.
const MaxTextBytes = 10 << 20

func (t *Tree) readFile(r *request) (Result, error) {
	p, err := t.fileOrNothing(r.args.text("file_path"))
	if err != nil {
		return Result{}, err
	}
	if p.info == nil {
		if p.versions() != nil {
			p.learn(folder.Absent)
		}
		return Result{}, p.fail(fs.ErrNotExist)
	}
	if err := p.readVersion(); err != nil {
		return Result{}, err
	}
	result, err := t.read(r, p)
	// The refusal says all that the session can learn about a binary file.
	if _, refused := errors.AsType[fault](err); err == nil || refused {
		if r.args.number("offset") > 0 {
			p.learnIfNew()
		} else {
			p.learn(p.version)
		}
	}
	return result, err
}

func (t *Tree) read(r *request, p *place) (Result, error) {
	if p.isDocument(r) {
		return t.readDocument(r, p)
	}
	if r.MaxImageBytes > 0 && !r.Raw && slices.Contains(pictureTypes, binaryType(p.canonical)) {
		image, err := p.image(r.ctx, r.MaxImageBytes)
		shown := fmt.Sprintf("Image %s (%s, %s) is shown below.", quote(p.written), image.MediaType, sizeText(p.info.Size()))
		return Result{Text: shown, Images: []string{p.canonical}}, err
	}
	assumed, err := assumedEncoding(r)
	if err != nil {
		return Result{}, err
	}
	var content string
	s, err := p.decodedStream(r.ctx, assumed)
	if err == nil {
		content, err = p.readText(r, s, newPage(r))
	}
	switch {
	case !errors.Is(err, errNUL):
	case binaryType(p.canonical) == "":
		err = p.binary(`cannot be read as text. If it is UTF-16 without a byte-order mark, add the argument "encoding": "utf-16le"`)
	default:
		err = p.binary("cannot be read as text")
	}
	return Result{Text: content}, err
}

// readText gives the lines that pg wants, or a script all of them. It closes s.
func (p *place) readText(r *request, s *stream, pg *page) (string, error) {
	defer s.Close()
	tooLarge := p.fail(faultf("is too large to read at once: the limit is %d MiB, so read fewer lines with offset and limit", MaxTextBytes>>20))
	if r.Raw && r.Args["offset"] == nil && r.Args["limit"] == nil {
		data, fits, err := s.readAll(MaxTextBytes)
		if err == nil && !fits {
			return "", tooLarge
		}
		return string(data), cmp.Or(err, p.checkEncoding(data, 0))
	}
	if _, err := io.CopyBuffer(pg, textfile.WithoutLoneCR(s), make([]byte, min(max(p.info.Size(), bytes.MinRead), chunkBytes))); err != nil {
		return "", err
	}
	if err := p.checkEncoding(pg.wholeCharacters(), pg.offset); err != nil {
		return "", err
	}
	switch total := pg.total(); {
	case total == 0 && r.Raw:
		return "", nil
	case total == 0:
		return "(empty file)", nil
	case pg.offset >= total:
		return "", p.fail(faultf("has %d line(s), so offset %d is past its end", total, pg.offset))
	case !r.Raw:
		return pg.format(), nil
	case len(pg.kept) > MaxTextBytes:
		return "", tooLarge
	}
	return strings.TrimSuffix(string(pg.kept), "\n"), nil
}

// validText shows each byte that is not UTF-8 as U+FFFD.
func validText(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	return string(bytes.Runes(data))
}

// A page is a writer that is given a whole file. It keeps as many of the wanted lines as fit, and counts the others.
type page struct {
	offset, limit, room int

	kept     []byte
	newlines int
	midLine  bool
	// shownUntil is the number of the last line that format has given.
	shownUntil int
}

func newPage(r *request) *page {
	pg := &page{offset: max(0, r.args.number("offset")), limit: r.args.number("limit"), room: (MaxResultChars + 1) * utf8.UTFMax}
	if r.Raw {
		pg.room = MaxTextBytes + 1
	}
	return pg
}

// wholeCharacters gives what is kept, less the last character if the room may have ended inside it.
func (pg *page) wholeCharacters() []byte {
	end := len(pg.kept)
	if end == pg.room {
		for end--; end > pg.room-utf8.UTFMax && !utf8.RuneStart(pg.kept[end]); {
			end--
		}
	}
	return pg.kept[:end]
}

func (pg *page) Write(chunk []byte) (int, error) {
	size := len(chunk)
	if size > 0 {
		pg.midLine = chunk[size-1] != '\n'
	}
	newlines := bytes.Count(chunk, []byte{'\n'})
	if line := pg.newlines; line+newlines >= pg.offset {
		for text := range bytes.Lines(chunk) {
			if line-pg.offset >= pg.limit || len(pg.kept) == pg.room {
				break
			}
			if line >= pg.offset {
				pg.kept = append(pg.kept, text[:min(len(text), pg.room-len(pg.kept))]...)
			}
			line++
		}
	}
	pg.newlines += newlines
	return size, nil
}

func (pg *page) total() int {
	if pg.midLine {
		return pg.newlines + 1
	}
	return pg.newlines
}

func (pg *page) format() string {
	body, notice := strings.TrimSuffix(validText(pg.kept), "\n"), ""
	if fitting := head(body, MaxResultChars); len(fitting) < len(body) {
		if end := strings.LastIndexByte(body[:len(fitting)+1], '\n'); end >= 0 {
			body = body[:end]
		} else {
			body = fitting
			notice = fmt.Sprintf("\n... [line %d is cut after %d characters; use archmax_eval to work on all of it]", pg.offset+1, MaxResultChars)
		}
	}
	last, next := pg.offset+strings.Count(body, "\n")+1, ""
	if pg.shownUntil = last; last < pg.total() {
		next = fmt.Sprintf(" | next offset %d", last)
	}
	return fmt.Sprintf("@@ lines %d-%d of %d%s @@\n%s%s", pg.offset+1, last, pg.total(), next, body, notice)
}
