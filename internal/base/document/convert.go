package document

import (
	"errors"
	"strings"
	"unicode"
)

// A collector gathers a document's sections, up to the limit of its text.
type collector struct {
	Document
	bytes int
	// depth counts the e-mails around the document.
	depth int
}

// convert reads a file in this process, so only the worker may call it.
func (c *collector) convert(format Format, content []byte) error {
	switch format {
	case HTML:
		return c.html(content)
	case Mail:
		return c.mail(content)
	case PDF:
		return c.pdf(content)
	case Word:
		return c.word(content)
	case Excel:
		return c.excel(content)
	case PowerPoint:
		return c.slides(content)
	}
	plain, err := readPlain(content)
	if err != nil {
		return err
	}
	return c.add(Section{Text: plain.Sections[0].Text, Remark: plain.Note})
}

// add fails with errTextFull once the limit is reached, and then keeps the lines that fit.
func (c *collector) add(s Section) (err error) {
	s.Title, s.Text = oneLine(printable(s.Title)), strings.Trim(printable(s.Text), "\n")
	c.bytes += len(s.Title) + len(s.Remark)
	if room := max(0, maxTextBytes-c.bytes); len(s.Text) >= room {
		s.Text, err = s.Text[:max(0, strings.LastIndexByte(s.Text[:room], '\n'))], errTextFull
	}
	c.Sections, c.bytes = append(c.Sections, s), c.bytes+len(s.Text)
	return err
}

func convert(format Format, content []byte) (Document, error) {
	var c collector
	err := c.convert(format, content)
	if errors.Is(err, errTextFull) {
		c.Note, err = err.Error(), nil
	}
	return c.Document, err
}

// printable drops control characters, soft hyphens and byte-order marks, and makes the text valid UTF-8.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u00AD' || r == '\uFEFF' {
			return -1
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// tableRow puts a tab between cells, and none inside one.
func tableRow(cells []string) string {
	for i, cell := range cells {
		cells[i] = oneLine(cell)
	}
	return strings.TrimRight(strings.Join(cells, "\t"), "\t") + "\n"
}

// maxSpan bounds the columns that one merged cell may claim.
const maxSpan = 100

// withCell adds a cell to a row, and an empty one for each further column that it spans.
func withCell(row []string, text string, span int) []string {
	return append(append(row, text), make([]string, min(max(span, 1), maxSpan)-1)...)
}
