package document

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A PDF has no lines and no tables, only words at places. This file puts them back into rows and columns.

const (
	// cellGap is the gap that parts two cells, in line heights.
	cellGap = 0.9
	// proseWords is the least number of words in a line of running text.
	proseWords = 6
	maxColumn  = 300
)

// A box is a place on a page, where y grows upwards.
type box struct{ left, right, bottom, top float64 }

func (b box) height() float64 { return b.top - b.bottom }
func (b box) middle() float64 { return (b.top + b.bottom) / 2 }

func (b box) union(other box) box {
	return box{min(b.left, other.left), max(b.right, other.right), min(b.bottom, other.bottom), max(b.top, other.top)}
}

// upright undoes clockwise quarter turns.
func (b box) upright(turns int) box {
	for range turns {
		b = box{-b.top, -b.bottom, b.left, b.right}
	}
	return b
}

func (b box) levelWith(other box) bool {
	return math.Abs(b.middle()-other.middle()) <= min(b.height(), other.height())*0.6
}

// isRaisedBeside reports whether a letter is smaller than its neighbour and stands higher, as a footnote's number does.
func (b box) isRaisedBeside(other box) bool {
	return b.height() < 0.9*other.height() && b.bottom-other.bottom > 0.2*other.height()
}

func (b box) near(other box) bool {
	return max(other.left-b.right, b.left-other.right) <= max(b.height(), other.height())*cellGap
}

// A span is a word, or the words of one line of a cell or a paragraph.
type span struct {
	box
	text string
	// turns is how many clockwise quarter turns the text is drawn with. The box has them undone.
	turns int
}

// layOut gives the upright text of a page, and then that in each other direction.
func layOut(words []span) string {
	var text strings.Builder
	for turns := range 4 {
		spans := joinWords(slices.DeleteFunc(slices.Clone(words), func(word span) bool { return word.turns != turns }))
		// Programs draw a table in any order, so its rows are found by their height on the page.
		// That would mix columns of running text, which are drawn in the order in which they are read.
		rows := rowsOf(slices.SortedStableFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(b.middle(), a.middle()) }))
		if hasProseColumns(rows) {
			rows = rowsOf(spans)
		}
		writeRows(&text, rows, gridOf(spans))
	}
	return text.String()
}

func joinWords(words []span) (spans []span) {
	for len(words) > 0 {
		joined, texts := words[0], []string{words[0].text}
		for words = words[1:]; len(words) > 0 && joined.levelWith(words[0].box) && joined.near(words[0].box); words = words[1:] {
			joined.left, joined.right = min(joined.left, words[0].left), max(joined.right, words[0].right)
			texts = append(texts, words[0].text)
		}
		joined.text = strings.Join(texts, " ")
		spans = append(spans, joined)
	}
	return spans
}

// rowsOf groups spans that follow each other at one height, and sorts each row from left to right.
func rowsOf(spans []span) (rows [][]span) {
	for len(spans) > 0 {
		end := 1
		for end < len(spans) && spans[0].levelWith(spans[end].box) {
			end++
		}
		slices.SortStableFunc(spans[:end], func(a, b span) int { return cmp.Compare(a.left, b.left) })
		rows, spans = append(rows, spans[:end]), spans[end:]
	}
	return rows
}

// hasProseColumns looks for lines of running text that stand side by side with nothing else in their row.
func hasProseColumns(rows [][]span) bool {
	const enough = 4
	found := 0
	for _, row := range rows {
		if len(row) > 1 && !slices.ContainsFunc(row, func(s span) bool { return strings.Count(s.text, " ")+1 < proseWords }) {
			found++
		}
	}
	return found >= enough
}

// A grid maps a place on the page to a column of text.
type grid struct{ left, charWidth float64 }

func gridOf(spans []span) grid {
	left, width, chars := math.Inf(1), 0.0, 0
	for _, s := range spans {
		left, width, chars = min(left, s.left), width+s.right-s.left, chars+utf8.RuneCountInString(s.text)
	}
	// Columns narrower than the average letter leave room for a cell with many narrow ones.
	return grid{left, max(0.9*width/float64(max(chars, 1)), 0.01)}
}

func (g grid) column(x float64) int { return int(min(math.Round((x-g.left)/g.charWidth), maxColumn)) }

// writeRows pads each cell to its column, so that a reader can tell which cells of a row are empty.
func writeRows(text *strings.Builder, rows [][]span, g grid) {
	for i, row := range rows {
		if i > 0 && math.Abs(rows[i-1][0].middle()-row[0].middle()) > 1.8*row[0].height() {
			text.WriteByte('\n')
		}
		column := 0
		for j, cell := range row {
			spaces := g.column(cell.left) - column
			switch {
			case j == 0:
				spaces = max(spaces, 0)
			case cell.near(row[j-1].box):
				spaces = 1
			default:
				spaces = max(spaces, 2)
			}
			text.WriteString(strings.Repeat(" ", spaces) + cell.text)
			column += spaces + utf8.RuneCountInString(cell.text)
		}
		text.WriteByte('\n')
	}
}
