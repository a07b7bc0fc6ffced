package knowledge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/archmax/archmax/internal/base/textfile"
)

const (
	// MaxFileBytes is the size limit of a document.
	MaxFileBytes = 64 << 20
	maxTextBytes = 8 << 20
)

// A section is a page of a PDF, or all of another document.
type section struct {
	text string
	page int
	// lined means that the text has the file's own lines.
	lined bool
}

// extract fails with the reason why the document cannot be searched.
func extract(ctx context.Context, name string, content []byte) ([]section, error) {
	switch strings.ToLower(path.Ext(name)) {
	case ".pdf":
		return readPDF(ctx, content)
	case ".html", ".htm", ".xhtml":
		text, err := readHTML(content)
		return []section{{text: text}}, err
	}
	text := textfile.Text(content)
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it is not text, Markdown, HTML or PDF")
	}
	return []section{{text: text, lined: true}}, nil
}

// readHTML gives what a reader sees, with a line for each block.
func readHTML(content []byte) (string, error) {
	encoding, _, _ := charset.DetermineEncoding(content, "")
	tokens := html.NewTokenizer(encoding.NewDecoder().Reader(bytes.NewReader(content)))
	var text strings.Builder
	for hidden := false; ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			if err := tokens.Err(); !errors.Is(err, io.EOF) {
				return "", err
			}
			return tidyLines(text.String()), nil
		case html.TextToken:
			if !hidden {
				text.Write(bytes.ReplaceAll(tokens.Text(), []byte("\n"), []byte(" ")))
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			switch atom.Lookup(name) {
			case atom.Script, atom.Style, atom.Template, atom.Noscript:
				hidden = kind == html.StartTagToken
			case atom.Td, atom.Th:
				text.WriteByte(' ')
			case atom.A, atom.Abbr, atom.B, atom.Code, atom.Em, atom.Font, atom.I, atom.Mark, atom.Small, atom.Span, atom.Strong, atom.Sub, atom.Sup, atom.U, atom.Wbr:
			default:
				text.WriteByte('\n')
			}
		}
	}
}

func tidyLines(text string) string {
	var lines []string
	for line := range strings.Lines(strings.NewReplacer("\x00", "", "\ufeff", "").Replace(strings.ToValidUTF8(text, ""))) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "\n")
}
