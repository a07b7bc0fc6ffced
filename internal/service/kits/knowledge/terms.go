package knowledge

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxTermBytes leaves out what nobody searches for, such as base64.
const maxTermBytes = 64

// terms yields the words of a text without case, accents or English endings. In scripts without spaces, such as Chinese,
// it yields each character and each pair of characters. A change here needs a higher indexVersion.
func terms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		stemmer := snowballstem.NewEnv("")
		var word []byte
		var before rune
		for _, r := range norm.NFKD.String(text) + " " {
			switch unspaced := r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer); {
			case unicode.Is(unicode.Mn, r):
			case !unspaced && (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)):
				word, before = utf8.AppendRune(word, unicode.ToLower(r)), 0
			default:
				if len(word) > 0 && len(word) <= maxTermBytes {
					stemmer.SetCurrent(strings.ReplaceAll(string(word), "ß", "ss"))
					if english.Stem(stemmer); !yield(stemmer.Current()) {
						return
					}
				}
				word = word[:0]
				if !unspaced {
					r = 0
				} else if !yield(string(r)) || before != 0 && !yield(string([]rune{before, r})) {
					return
				}
				before = r
			}
		}
	}
}
