package document

import (
	"math"
	"slices"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// lineEndHyphen is what PDFium puts for a hyphen at the end of a line, and for that line's end.
const lineEndHyphen = 0x02

// A pageText is the characters of a page, in the order in which PDFium reads them.
type pageText struct {
	*pdfFile
	handle references.FPDF_TEXTPAGE
	chars  []rune
}

// words returns a page's words with their places. It calls them doubtful if most have no known letters.
func (f *pdfFile) words(page requests.Page) (words []span, doubtful bool, err error) {
	loaded, err := f.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return nil, false, err
	}
	t := &pageText{pdfFile: f, handle: loaded.TextPage}
	defer func() { _, _ = f.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: t.handle}) }()
	if err := t.loadChars(); err != nil {
		return nil, false, err
	}
	unknown := 0
	for start := 0; start < len(t.chars); start++ {
		if unicode.IsSpace(t.chars[start]) {
			continue
		}
		end := start + 1
		for end < len(t.chars) && !unicode.IsSpace(t.chars[end]) {
			end++
		}
		words = append(words, t.word(start, end))
		if mapped, err := f.FPDFText_HasUnicodeMapError(&requests.FPDFText_HasUnicodeMapError{TextPage: t.handle, Index: start}); err == nil && mapped.HasUnicodeMapError {
			unknown++
		}
		start = end
	}
	return words, unknown > len(words)/2, nil
}

func (t *pageText) loadChars() error {
	count, err := t.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.handle})
	if err != nil {
		return err
	}
	for i := range count.Count {
		char, err := t.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.handle, Index: i})
		if err != nil {
			return err
		}
		t.chars = append(t.chars, rune(char.Unicode))
	}
	return nil
}

// word places a word that goes on in the next line where it begins.
func (t *pageText) word(start, end int) span {
	last := end - 1
	if hyphen := slices.Index(t.chars[start:end], lineEndHyphen); hyphen >= 0 {
		last = start + hyphen
	}
	word := span{box: t.box(start).union(t.box(last))}
	if angle, err := t.FPDFText_GetCharAngle(&requests.FPDFText_GetCharAngle{TextPage: t.handle, Index: start}); err == nil {
		word.turns = int(math.Round(float64(angle.CharAngle)/(math.Pi/2))) % 4
	}
	word.box, word.text = word.upright(word.turns), t.spell(start, end, word.turns)
	return word
}

// box has the height of the font, and not of the letter.
func (t *pageText) box(index int) box {
	loose, err := t.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.handle, Index: index})
	if err != nil {
		return box{}
	}
	return box{float64(loose.Rect.Left), float64(loose.Rect.Right), float64(loose.Rect.Bottom), float64(loose.Rect.Top)}
}

// combining gives the mark that an accent stands for when it is drawn over a letter, as TeX draws "ü".
var combining = map[rune]rune{
	'`': '\u0300', '´': '\u0301', 'ˆ': '\u0302', '˜': '\u0303', '¯': '\u0304', '˘': '\u0306', '˙': '\u0307',
	'¨': '\u0308', '˚': '\u030A', '˝': '\u030B', 'ˇ': '\u030C', '¸': '\u0327', '˛': '\u0328',
}

func (t *pageText) spell(start, end, turns int) string {
	var letters []rune
	var lastDigit box
	for i := start; i < end; i++ {
		char, inside := t.chars[i], i > start && i+1 < end
		mark, isAccent := combining[char]
		switch {
		case char == lineEndHyphen && inside && unicode.IsLower(t.chars[i-1]) && unicode.IsLower(t.chars[i+1]):
		case char == lineEndHyphen: // It belongs to a name, such as PO-311.
			letters = append(letters, '-')
		case isAccent && i+1 < end && t.isOver(i, i+1):
			if i++; t.chars[i] == 'ı' {
				t.chars[i] = 'i'
			}
			letters = append(letters, t.chars[i], mark)
		case isAccent && i > start && t.isOver(i, i-1):
			letters = append(letters, mark)
		case utf16.IsSurrogate(char) && i+1 < end:
			i++
			letters = append(letters, utf16.DecodeRune(char, t.chars[i]))
		case char >= 'ﬀ' && char <= 'ﬆ':
			letters = append(letters, []rune(norm.NFKC.String(string(char)))...)
		case unicode.IsDigit(char):
			digit := t.box(i).upright(turns)
			if afterDigit := i > start && unicode.IsDigit(t.chars[i-1]); afterDigit && digit.isRaisedBeside(lastDigit) {
				letters = append(letters, '^')
			} else if afterDigit && lastDigit.isRaisedBeside(digit) {
				letters = append(letters, ' ')
			}
			letters, lastDigit = append(letters, char), digit
		default:
			letters = append(letters, char)
		}
	}
	return norm.NFC.String(string(letters))
}

func (t *pageText) isOver(accent, letter int) bool {
	above, below := t.box(accent), t.box(letter)
	middle := (above.left + above.right) / 2
	return unicode.IsLetter(t.chars[letter]) && below.left < middle && middle < below.right
}
