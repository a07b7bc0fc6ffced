package document

import (
	"slices"
	"strings"
)

func (c *collector) word(content []byte) error {
	file, err := openOffice(content)
	if err != nil {
		return err
	}
	name, body, err := file.mainPart("document")
	if err != nil {
		return err
	}
	lists, err := readNumbering(file, name)
	if err != nil {
		return err
	}
	if err := c.add(Section{Text: officeText(body, lists)}); err != nil {
		return err
	}
	for _, extra := range []struct{ kind, title string }{
		{"diagramData", "Diagrams"}, {"header", "Header"}, {"footer", "Footer"},
		{"footnotes", "Footnotes"}, {"endnotes", "Endnotes"}, {"comments", "Comments"},
	} {
		parts, err := file.related(name, extra.kind)
		if err != nil {
			return err
		}
		if text := extraText(parts, lists); text != "" {
			if err := c.add(Section{Title: extra.title, Text: text}); err != nil {
				return err
			}
		}
	}
	return nil
}

// extraText gives the text of parts that lie outside the body. A header that many sections repeat is given once.
func extraText(parts []*node, lists *numbering) string {
	var texts []string
	for _, part := range parts {
		var text strings.Builder
		for _, item := range part.Children {
			words := strings.TrimSpace(officeText(&node{Children: []*node{item}}, lists))
			switch kind := item.XMLName.Local; {
			case words == "":
				continue
			case kind == "footnote", kind == "endnote":
				text.WriteString(strings.TrimSpace(noteMark(kind, item)) + " ")
			case kind == "comment":
				text.WriteString(item.attr("author") + ": ")
			}
			text.WriteString(words + "\n")
		}
		if !slices.Contains(texts, text.String()) {
			texts = append(texts, text.String())
		}
	}
	return strings.Join(texts, "")
}
