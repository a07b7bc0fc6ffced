package document

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

func (c *collector) html(content []byte) error {
	// The library looks at the first kilobyte only, and would take a longer page in UTF-8 for Windows-1252.
	if !utf8.Valid(content) {
		encoding, _, _ := charset.DetermineEncoding(content, "")
		content, _ = encoding.NewDecoder().Bytes(content) // It replaces what it cannot decode.
	}
	text, err := htmlText(content)
	if err != nil {
		return err
	}
	return c.add(Section{Text: text})
}

// htmlText gives what a reader sees, with a line for each block and each row of a table.
func htmlText(page []byte) (string, error) {
	root, err := html.Parse(bytes.NewReader(bytes.TrimPrefix(page, []byte("\uFEFF"))))
	if err != nil {
		return "", errDamaged
	}
	return textUnder(root, look{}), nil
}

func textUnder(n *html.Node, l look) string {
	w := htmlWriter{look: l}
	w.children(n)
	w.endLine()
	return w.text.String()
}

type htmlWriter struct {
	text strings.Builder
	line markedText
	// look is what the open elements give to their text.
	look look
}

func (w *htmlWriter) endLine() {
	w.line.add(" ", look{})
	if line := oneLine(w.line.String()); line != "" {
		w.text.WriteString(line + "\n")
	}
	w.line.Reset()
}

func (w *htmlWriter) children(n *html.Node) {
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode {
			w.line.add(child.Data, w.look)
		} else if child.Type == html.ElementNode && !isHidden(child) {
			outer := w.look
			w.look = lookInside(child, outer)
			w.element(child)
			w.look = outer
		}
	}
}

func (w *htmlWriter) element(n *html.Node) {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Noscript:
	case atom.A, atom.Abbr, atom.B, atom.Bdi, atom.Big, atom.Cite, atom.Code, atom.Del, atom.Em, atom.Font, atom.I, atom.Img, atom.Ins, atom.Kbd,
		atom.Mark, atom.Nobr, atom.Q, atom.S, atom.Small, atom.Span, atom.Strike, atom.Strong, atom.Sub, atom.Sup, atom.Time, atom.Tt, atom.U, atom.Wbr:
		w.children(n)
	case atom.Pre:
		w.endLine()
		for part := range n.Descendants() {
			if part.Type == html.TextNode {
				w.text.WriteString(part.Data)
			} else if part.DataAtom == atom.Br {
				w.text.WriteByte('\n')
			}
		}
		w.text.WriteByte('\n')
	case atom.Thead, atom.Tbody, atom.Tfoot:
		w.endLine()
		w.rows(n)
	default:
		w.endLine()
		w.children(n)
		w.endLine()
	}
}

func (w *htmlWriter) rows(group *html.Node) {
	// taken has, for each column, the number of the first row that a cell from above no longer covers.
	taken := map[int]int{}
	for number, row := range shownChildren(group) {
		cells := shownChildren(row)
		if len(cells) == 1 && len(taken) == 0 || slices.ContainsFunc(cells, holdsTable) {
			w.children(row) // E-mails lay out a whole page with such tables.
			continue
		}
		var texts []string
		for _, cell := range cells {
			for taken[len(texts)] > number {
				texts = append(texts, "")
			}
			first := len(texts)
			texts = withCell(texts, textUnder(cell, lookInside(cell, lookInside(row, w.look))), numberAttr(cell, "colspan"))
			for column, down := first, numberAttr(cell, "rowspan"); down > 1 && column < len(texts); column++ {
				taken[column] = number + down
			}
		}
		if line := tableRow(texts); line != "\n" {
			w.text.WriteString(line)
		}
	}
}

func shownChildren(n *html.Node) []*html.Node {
	return slices.DeleteFunc(slices.Collect(n.ChildNodes()), func(child *html.Node) bool {
		return isHidden(child) || child.DataAtom != atom.Tr && child.DataAtom != atom.Td && child.DataAtom != atom.Th
	})
}

func holdsTable(cell *html.Node) bool {
	for inner := range cell.Descendants() {
		if inner.DataAtom == atom.Table {
			return true
		}
	}
	return false
}

func isHidden(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" }) || hasStyle(n, "display:none")
}

func lookInside(n *html.Node, outer look) look {
	return look{
		raised: outer.raised || n.DataAtom == atom.Sup || hasStyle(n, "vertical-align:super"),
		struck: outer.struck || n.DataAtom == atom.Del || n.DataAtom == atom.S || n.DataAtom == atom.Strike || hasStyle(n, "line-through"),
	}
}

func hasStyle(n *html.Node, part string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "style" && strings.Contains(strings.ToLower(strings.ReplaceAll(a.Val, " ", "")), part)
	})
}

func numberAttr(n *html.Node, key string) (number int) {
	for _, a := range n.Attr {
		if a.Key == key {
			number, _ = strconv.Atoi(a.Val)
		}
	}
	return number
}
