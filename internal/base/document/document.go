// Package document turns a file into text: PDF, Word, Excel, PowerPoint, e-mail, HTML or plain text.
//
// A file can make its reader loop, recurse or unpack without end. So everything but plain text is read by a worker
// process, which is killed at a limit of time or memory.
package document

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/archmax/archmax/internal/base/textfile"
)

const (
	// MaxBytes is the size limit of a file.
	MaxBytes     = 64 << 20
	maxTextBytes = 32 << 20
)

// The errors are clauses that follow a colon, as in "a.pdf cannot be read: it is damaged".
var (
	errTooLarge = errors.New("it is larger than the limit of 64 MiB")
	errEmpty    = errors.New("it is empty")
	errNotText  = errors.New("it is not text, HTML, PDF, .docx, .xlsx, .pptx or .eml")
	errDamaged  = errors.New("it is damaged, or is not the kind of file that its name says")
	errPassword = errors.New("it has a password, so a copy without one is needed")
	errTextFull = errors.New("only the first 32 MiB of its text are read")
)

// A Format is a kind of document.
type Format int

// The formats. Plain stands for every name that no other format has.
const (
	Plain Format = iota
	HTML
	Mail
	PDF
	Word
	Excel
	PowerPoint
)

// FormatOf goes by the extension of a file's name.
func FormatOf(name string) Format {
	switch strings.ToLower(path.Ext(name)) {
	case ".html", ".htm", ".xhtml":
		return HTML
	case ".eml":
		return Mail
	case ".pdf":
		return PDF
	case ".docx", ".docm", ".dotx":
		return Word
	case ".xlsx", ".xlsm", ".xltx":
		return Excel
	case ".pptx", ".pptm", ".ppsx":
		return PowerPoint
	}
	return Plain
}

// A Document is the text of a file. Callers share it, and must not change it.
type Document struct {
	Sections []Section
	// Note is a clause that says what is missing from the text, if anything is.
	Note string
}

// A Section is a page, a sheet, a slide or an attachment, or all of a document that has no such parts.
type Section struct {
	// Title is such as "Page 3" or "Sheet Orders". It may be empty.
	Title string
	// Page is the number of a PDF's page or of a slide, and otherwise 0.
	Page int
	Text string
	// Remark is a clause that says why the section has no text, or not all of it.
	Remark string
	// Picture is set if the section must be seen to be read, as a scanned page must.
	Picture *Picture
}

// A Picture says where in a file a page or an attached picture is. [Render] loads it.
type Picture struct {
	// Attachments has an index for each e-mail that must be opened to reach it.
	Attachments []int
	// Page is 0 for an attachment that is a picture itself.
	Page int
}

// String gives the section's lines, under its title and its remark.
func (s Section) String() string {
	var text strings.Builder
	if s.Title != "" {
		fmt.Fprintf(&text, "--- %s ---\n", s.Title)
	}
	if s.Remark != "" {
		fmt.Fprintf(&text, "[%s]\n", s.Remark)
	}
	if s.Text != "" {
		text.WriteString(strings.TrimSuffix(s.Text, "\n") + "\n")
	}
	return text.String()
}

// String gives every section, and then the note.
func (d Document) String() string {
	var text strings.Builder
	for _, section := range d.Sections {
		text.WriteString(section.String())
	}
	return text.String() + Section{Remark: d.Note}.String()
}

// Read returns the text of a file, which is valid UTF-8 without NUL bytes.
func Read(ctx context.Context, name string, content []byte) (Document, error) {
	format := FormatOf(name)
	switch {
	case len(content) > MaxBytes:
		return Document{}, errTooLarge
	case format == Plain:
		return readPlain(content)
	case len(content) == 0:
		return Document{}, errEmpty
	}
	key := cacheKey{format, sha256.Sum256(content)}
	if known, found := recent().Get(key); found {
		return known, nil
	}
	answer, err := ask(ctx, request{Format: format, Content: content})
	if err == nil {
		remember(key, answer.Document)
	}
	return answer.Document, err
}

// Render returns a section's picture. A page becomes a JPEG, and an attached picture is returned as it is.
func Render(ctx context.Context, name string, content []byte, picture Picture) ([]byte, error) {
	answer, err := ask(ctx, request{Format: FormatOf(name), Content: content, Picture: &picture})
	return answer.Picture, err
}

func readPlain(content []byte) (Document, error) {
	text := strings.ToValidUTF8(textfile.Text(content), "\uFFFD")
	if strings.ContainsRune(text, 0) {
		return Document{}, errNotText
	}
	read := Document{Sections: []Section{{Text: text}}}
	if err := textfile.Check(content); err != nil {
		read.Note = "some letters are lost, because " + err.Error()
	}
	return read, nil
}

type cacheKey struct {
	format Format
	hash   [sha256.Size]byte
}

// recent keeps the latest documents, since an agent reads a long one a hundred lines at a time.
var recent = sync.OnceValue(func() *lru.Cache[cacheKey, Document] {
	cache, _ := lru.New[cacheKey, Document](256) // It fails only for a size below one.
	return cache
})

// remember drops older documents until the rest hold no more text than one document can.
func remember(key cacheKey, read Document) {
	cache, size := recent(), 0
	cache.Add(key, read)
	for _, kept := range cache.Values() {
		size += kept.size()
	}
	for size > maxTextBytes && cache.Len() > 1 {
		_, oldest, _ := cache.RemoveOldest()
		size -= oldest.size()
	}
}

func (d Document) size() (bytes int) {
	for _, section := range d.Sections {
		bytes += len(section.Title) + len(section.Remark) + len(section.Text)
	}
	return bytes
}
