package workspace

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/archmax/archmax/internal/base/document"
	"github.com/archmax/archmax/internal/spec/policy"
)

const (
	// maxScansAtOnce is how many scanned pages one call of read_file shows.
	maxScansAtOnce = 5
	// A PDF within these limits is shown as a file too, to a model that reads PDFs. Each page costs it up to some thousand tokens.
	maxShownPages    = 10
	maxShownPDFBytes = 3_000_000
)

// isDocument reports whether a call gets a file's converted text, and not its bytes.
// A script parses HTML and e-mail itself, and an agent needs the markup of a page that it works on.
func (p *place) isDocument(r *request) bool {
	switch document.FormatOf(p.canonical) {
	case document.Plain:
		return false
	case document.HTML:
		return !r.Raw && policy.Within(p.canonical, policy.Attachments)
	case document.Mail:
		return !r.Raw
	}
	return true
}

// A converted file has the text of a document, and the bytes that it was made from.
type converted struct {
	document.Document
	place   *place
	content []byte
}

func (p *place) convert(ctx context.Context) (*converted, error) {
	s, err := p.stream(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	c := &converted{place: p}
	if c.content, _, err = s.readAll(document.MaxBytes); err != nil { // Read refuses the byte past the limit.
		return nil, err
	}
	if c.Document, err = document.Read(ctx, p.canonical, c.content); err != nil {
		return nil, p.fail(faultf("cannot be read: %v", err))
	}
	return c, nil
}

func (c *converted) stream(ctx context.Context) *stream {
	return &stream{ctx: ctx, place: c.place, file: io.NopCloser(strings.NewReader(c.String()))}
}

func (t *Tree) readDocument(r *request, p *place) (Result, error) {
	c, err := p.convert(r.ctx)
	if err != nil {
		return Result{}, err
	}
	pg := newPage(r)
	var scans []scan
	if r.MaxImageBytes > 0 && !r.Raw {
		scans = c.scansFrom(pg.offset)
	}
	if len(scans) > maxScansAtOnce {
		pg.limit, scans = min(pg.limit, scans[maxScansAtOnce].line-pg.offset), scans[:maxScansAtOnce]
	}
	text, err := p.readText(r, c.stream(r.ctx), pg)
	result := Result{Text: text}
	if r.MaxImageBytes > 0 && !r.Raw && pg.offset == 0 && len(scans) == 0 && c.isShortPDF() {
		result.Images = []string{p.canonical}
	}
	for _, s := range scans {
		if s.line >= pg.shownUntil {
			break
		}
		picture, err := document.Render(r.ctx, p.canonical, c.content, *s.Picture)
		var path string
		if err == nil {
			path, err = t.SavePicture(picture)
		}
		if err != nil {
			result.Text += fmt.Sprintf("\n[%s cannot be shown: %v]", s.Title, err)
			continue
		}
		result.Text += fmt.Sprintf("\n[%s is the image %s]", s.Title, quote(path))
		result.Images = append(result.Images, path)
	}
	return result, err
}

func (c *converted) isShortPDF() bool {
	return IsPDF(c.place.canonical) && len(c.content) <= maxShownPDFBytes && len(c.Sections) <= maxShownPages
}

// IsPDF goes by a file's name.
func IsPDF(path string) bool { return document.FormatOf(path) == document.PDF }

// ShortPDF loads a PDF that a result shows. It returns nil if the file has since gone or grown too large.
func (t *Tree) ShortPDF(path string) []byte {
	p, err := t.file(path)
	if err != nil {
		return nil
	}
	s, err := p.stream(context.Background())
	if err != nil {
		return nil
	}
	defer s.Close()
	content, fits, err := s.readAll(maxShownPDFBytes)
	if err != nil || !fits {
		return nil
	}
	return content
}

// A scan is a section that must be seen to be read, with the number of lines before it.
type scan struct {
	document.Section
	line int
}

func (c *converted) scansFrom(offset int) (scans []scan) {
	line := 0
	for _, section := range c.Sections {
		if section.Picture != nil && line >= offset {
			scans = append(scans, scan{section, line})
		}
		line += strings.Count(section.String(), "\n")
	}
	return scans
}
