package document

import (
	"strconv"
	"strings"
)

// officeText gives the text under an element of Word or PowerPoint, which name paragraphs, runs and tables alike.
// lists is nil for PowerPoint.
func officeText(n *node, lists *numbering) string {
	w := &officeWriter{lists: lists}
	w.children(n)
	return w.String()
}

type officeWriter struct {
	markedText
	lists *numbering
	// look is that of the run that is being written.
	look look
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
		w.add(n.Text, w.look)
	case "tab", "ptab":
		w.add("\t", w.look)
	case "br", "cr":
		w.add("\n", look{})
	case "noBreakHyphen":
		w.add("-", w.look)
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
			w.look = lookOfRun(n.child("rPr"))
			w.children(n)
			w.look = look{}
		}
	case "txbxContent":
		w.add("\n", look{})
		w.children(n)
	case "p":
		w.WriteString(w.lists.label(n.child("pPr")))
		w.children(n)
		w.add("\n", look{})
	case "tr":
		w.row(n)
	default:
		w.children(n)
	}
}

// lookOfRun reads a run's settings, which are elements in Word and attributes in PowerPoint.
func lookOfRun(settings *node) look {
	baseline, _ := strconv.Atoi(strings.TrimSuffix(settings.attr("baseline"), "%"))
	return look{
		raised: settings.child("vertAlign").attr("val") == "superscript" || baseline > 0,
		struck: settings.child("strike").on() || settings.child("dstrike").on() || settings.attr("strike") == "sngStrike" || settings.attr("strike") == "dblStrike",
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
