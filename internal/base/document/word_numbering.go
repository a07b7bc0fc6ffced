package document

import (
	"fmt"
	"strconv"
	"strings"
)

const listLevels = 9

// numbering works out the numbers of headings and list items, such as "3.2". Word does not store them with the text.
type numbering struct {
	styles map[string]*node
	lists  map[string]*list
}

type list struct {
	levels [listLevels]*node
	starts [listLevels]int
	// counts has the latest number of each level. Lists that are made from one definition share it, and so go on counting.
	counts *[listLevels]*int
	// restarts marks the levels that begin anew when this list is first used.
	restarts [listLevels]bool
}

func readNumbering(file officeFile, document string) (*numbering, error) {
	styles, err := file.related(document, "styles")
	if err != nil {
		return nil, err
	}
	parts, err := file.related(document, "numbering")
	n := &numbering{styles: map[string]*node{}, lists: map[string]*list{}}
	for style := range (&node{Children: styles}).all("style") {
		n.styles[style.attr("styleId")] = style
	}
	root, definitions := &node{Children: parts}, map[string]list{}
	for definition := range root.all("abstractNum") {
		l := list{counts: new([listLevels]*int)}
		l.define(definition)
		definitions[definition.attr("abstractNumId")] = l
	}
	for use := range root.all("num") {
		if l, found := definitions[use.child("abstractNumId").attr("val")]; found {
			l.define(use)
			n.lists[use.attr("numId")] = &l
		}
	}
	return n, err
}

func (l *list) define(from *node) {
	for level := range from.all("lvl") {
		depth := depthOf(level.attr("ilvl"))
		l.levels[depth], l.starts[depth] = level, level.child("start").number()
	}
	for override := range from.all("lvlOverride") {
		if start, depth := override.child("startOverride"), depthOf(override.attr("ilvl")); start != nil {
			l.starts[depth], l.restarts[depth] = start.number(), true
		}
	}
}

func depthOf(written string) int {
	depth, _ := strconv.Atoi(written)
	return min(max(depth, 0), listLevels-1)
}

// label counts a paragraph, and returns what stands before its text.
func (n *numbering) label(properties *node) string {
	if n == nil {
		return ""
	}
	l, depth := n.lists[n.setting(properties, "numId")], depthOf(n.setting(properties, "ilvl"))
	if l == nil {
		return ""
	}
	if l.counts[depth] == nil || l.restarts[depth] {
		l.counts[depth], l.restarts[depth] = new(l.starts[depth]), false
	} else {
		*l.counts[depth]++
	}
	clear(l.counts[depth+1:])
	if l.levels[depth].child("numFmt").attr("val") == "bullet" {
		return "• "
	}
	label := l.levels[depth].child("lvlText").attr("val")
	for level := range depth + 1 {
		if l.counts[level] == nil {
			l.counts[level] = new(l.starts[level])
		}
		format := l.levels[level].child("numFmt").attr("val")
		if l.levels[depth].child("isLgl").on() {
			format = "decimal"
		}
		label = strings.ReplaceAll(label, fmt.Sprint("%", level+1), numeral(*l.counts[level], format))
	}
	return strings.TrimLeft(label+" ", " ")
}

// setting looks in the paragraph, then in its style, then in the styles that this is based on.
func (n *numbering) setting(properties *node, name string) string {
	const maxStyles = 20
	next := properties.child("pStyle")
	for range maxStyles {
		if found := properties.child("numPr", name); found != nil || next == nil {
			return found.attr("val")
		}
		style := n.styles[next.attr("val")]
		properties, next = style.child("pPr"), style.child("basedOn")
	}
	return ""
}

func numeral(number int, format string) string {
	var text string
	switch {
	case format == "none":
	case format == "decimalZero":
		text = fmt.Sprintf("%02d", number)
	case number < 1 || number > 3999:
		text = strconv.Itoa(number)
	case strings.HasSuffix(format, "Letter"):
		text = strings.Repeat(string(rune('a'+(number-1)%26)), (number-1)/26+1)
	case strings.HasSuffix(format, "Roman"):
		signs := strings.Fields("m cm d cd c xc l xl x ix v iv i")
		for i, worth := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
			text, number = text+strings.Repeat(signs[i], number/worth), number%worth
		}
	default:
		text = strconv.Itoa(number)
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
}
