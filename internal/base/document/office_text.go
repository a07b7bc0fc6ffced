package document

import "strings"

// officeText gives the text under an element of Word or PowerPoint, which name paragraphs, runs and tables alike.
// lists is nil for PowerPoint.
func officeText(n *node, lists *numbering) string {
	w := &officeWriter{lists: lists}
	w.children(n)
	return w.String()
}

type officeWriter struct {
	strings.Builder
	lists *numbering
}

func (w *officeWriter) children(n *node) {
	for _, child := range n.Children {
		w.write(child)
	}
}

func (w *officeWriter) write(n *node) {
	switch n.XMLName.Local {
	case "pPr", "rPr", "del", "moveFrom": // These hold settings, and text that a tracked change has removed.
	case "AlternateContent": // Each child has the same content, for another version of Office.
		if len(n.Children) > 0 {
			w.write(n.Children[0])
		}
	case "t":
		w.WriteString(n.Text)
	case "tab", "ptab":
		w.WriteByte('\t')
	case "br", "cr":
		w.WriteByte('\n')
	case "noBreakHyphen":
		w.WriteByte('-')
	case "footnoteReference", "endnoteReference":
		w.WriteString(noteMark(strings.TrimSuffix(n.XMLName.Local, "Reference"), n))
	case "checkBox":
		if checked := n.child("checked"); checked.on() || checked == nil && n.child("default").on() {
			w.WriteString("☒")
		} else {
			w.WriteString("☐")
		}
	case "r":
		if !n.child("rPr", "vanish").on() {
			w.children(n)
		}
	case "txbxContent":
		w.WriteByte('\n')
		w.children(n)
	case "p":
		w.WriteString(w.lists.label(n.child("pPr")))
		w.children(n)
		w.WriteByte('\n')
	case "tr":
		w.row(n)
	default:
		w.children(n)
	}
}

func (w *officeWriter) row(n *node) {
	if n.child("trPr", "del") != nil {
		return
	}
	var cells []string
	if skipped := n.child("trPr", "gridBefore").number(); skipped > 0 {
		cells = withCell(cells, "", skipped)
	}
	for cell := range n.all("tc") {
		cells = withCell(cells, officeText(cell, w.lists), cell.child("tcPr", "gridSpan").number())
	}
	w.WriteString(tableRow(cells))
}

// noteMark is the same where a note is referred to and where it stands.
func noteMark(kind string, n *node) string { return " [" + kind + " " + n.attr("id") + "]" }
