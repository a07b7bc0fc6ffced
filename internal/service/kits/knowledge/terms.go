package knowledge

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxTermBytes leaves out what nobody searches for, such as base64.
const maxTermBytes = 64

// A script is a group of alphabets whose words become terms in the same way.
type script int

const (
	noLetter script = iota
	spaced
	unspaced
	hangul
	arabic
	hebrew
)

func scriptOf(r rune) script {
	switch {
	case !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r):
		return noLetter
	case r < 0x590 || unicode.IsDigit(r):
		return spaced
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer):
		return unspaced
	case unicode.Is(unicode.Hangul, r):
		return hangul
	case unicode.Is(unicode.Arabic, r):
		return arabic
	case unicode.Is(unicode.Hebrew, r):
		return hebrew
	}
	return spaced
}

// words yields each run of letters of one script, without case and accents.
func words(text string) iter.Seq2[script, string] {
	const tatweel = '\u0640' // It only stretches an Arabic word.
	return func(yield func(script, string) bool) {
		var word []byte
		current := noLetter
		for _, r := range norm.NFKD.String(text) + " " {
			if r == tatweel || unicode.Is(unicode.Mn, r) {
				continue
			}
			if next := scriptOf(r); next != current {
				if current != noLetter && !yield(current, string(word)) {
					return
				}
				word, current = word[:0], next
			}
			// The detour through the capital makes one letter of Greek's σ and ς, and of Turkish's i and ı.
			word = utf8.AppendRune(word, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
}

// terms yields what a text is indexed and searched by. A change here needs a higher indexVersion.
func terms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		stemmer := snowballstem.NewEnv("")
		for script, word := range words(text) {
			more := true
			switch {
			case script == unspaced:
				more = charactersAndPairs(word, true, yield)
			case script == hangul:
				more = koreanTerms(norm.NFC.String(word), yield)
			case len(word) > maxTermBytes:
			case script == arabic:
				more = withoutPrefixes(strings.Map(plainArabic, word), arabicPrefixes, yield)
			case script == hebrew:
				more = withoutPrefixes(word, hebrewPrefixes, yield)
			default:
				stemmer.SetCurrent(strings.ReplaceAll(word, "ß", "ss"))
				english.Stem(stemmer)
				more = yield(stemmer.Current())
			}
			if !more {
				return
			}
		}
	}
}

// charactersAndPairs yields each pair of neighbours, and if asked each character. That finds words where no space marks their ends.
func charactersAndPairs(word string, characters bool, yield func(string) bool) bool {
	before := -1
	for at, r := range word {
		end := at + utf8.RuneLen(r)
		if characters && !yield(word[at:end]) || before >= 0 && !yield(word[before:end]) {
			return false
		}
		before = at
	}
	return true
}

var koreanParticles = strings.Fields(`은 는 이 가 을 를 의 에 와 과 도 만 로 으로 에서 에게 께 한테 부터 까지 보다 처럼 마다 이나 이랑 랑 하고
	에는 에도 에만 에서는 에서도 에게는 로는 으로는 로도 으로도 과는 와는 만은 만을 만이 이란 입니다 이다 들 들은 들이 들을 들의`)

// koreanTerms yields pairs of syllables, which 환불 shares with 환불은. A word of one syllable has no pair, so it is
// yielded by itself, also before a particle.
func koreanTerms(word string, yield func(string) bool) bool {
	_, size := utf8.DecodeRuneInString(word)
	if rest := word[size:]; (rest == "" || slices.Contains(koreanParticles, rest)) && !yield(word[:size]) {
		return false
	}
	return charactersAndPairs(word, false, yield)
}

// plainArabic joins the letters that writers use for one another.
func plainArabic(r rune) rune {
	switch r {
	case 'ٱ':
		return 'ا'
	case 'ة':
		return 'ه'
	case 'ى':
		return 'ي'
	}
	return r
}

// These are the article, and the conjunctions and prepositions that are written as part of the next word.
var (
	arabicPrefixes = prefixes{
		article: strings.Fields("ال وال فال بال كال لل وبال وكال ولل فبال فلل"),
		other:   strings.Fields("و ب ل"),
	}
	hebrewPrefixes = prefixes{
		article: strings.Fields("ה וה שה מה ומה כשה"),
		other:   strings.Fields("ו ב ל כ מ ש וב ול שב של"),
	}
)

type prefixes struct{ article, other []string }

// withoutPrefixes yields a word, and what is left of it without each prefix that it starts with. Both are needed, since
// the same letters may be the word's own. Without an article to go by, a short rest is more likely a coincidence.
func withoutPrefixes(word string, all prefixes, yield func(string) bool) bool {
	cut := func(prefixes []string, shortest int) bool {
		for _, prefix := range prefixes {
			if rest, has := strings.CutPrefix(word, prefix); has && utf8.RuneCountInString(rest) >= shortest && !yield(rest) {
				return false
			}
		}
		return true
	}
	return yield(word) && cut(all.article, 2) && cut(all.other, 3)
}
