package index

import (
	"encoding/json"
	"hash/fnv"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/archmax/archmax/internal/base/value"
)

const (
	// maxWords keeps a session's words within what PostgreSQL's full-text index takes.
	maxWords = 50_000
	// maxResultBytes keeps a few long results of tools from pushing out what people said.
	maxResultBytes = 16 << 10
)

// runs yields the parts of each run of text that has no space: ord and 1042 for "ORD-1042". It ignores case and accents.
// In a script that is written without spaces, each character is a part. The slice is reused.
func runs(text string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		var parts []string
		var part strings.Builder
		endPart := func() {
			if part.Len() > 0 {
				parts = append(parts, part.String())
				part.Reset()
			}
		}
		for _, char := range norm.NFKD.String(text) + " " {
			switch {
			case char > unicode.MaxASCII && unicode.Is(unicode.Mn, char):
			case char > unicode.MaxASCII && unicode.In(char, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer):
				endPart()
				parts = append(parts, string(char))
			case char == 'ß':
				part.WriteString("ss")
			case unicode.IsLetter(char) || unicode.IsNumber(char) || unicode.IsMark(char):
				part.WriteRune(unicode.ToLower(unicode.ToUpper(char)))
			default:
				if endPart(); unicode.IsSpace(char) && len(parts) > 0 {
					if !yield(parts) {
						return
					}
					parts = parts[:0]
				}
			}
		}
	}
}

// hashWord gives each environment words of its own, so that a search never meets another's sessions.
// The hashes are stored, so a change here or in runs needs a migration that indexes all sessions again.
func hashWord(environmentID, word string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(environmentID + word)) // It cannot fail.
	sum := hash.Sum64()
	return strconv.FormatUint((sum^sum>>48)&(1<<48-1), 36)
}

// searchWords gives the words that a session must have to match a search. Neighbouring parts are
// looked for as pairs, so that ORD-1042 finds "/orders/ORD-1042.pdf", and not "ORD-7 costs 1042".
func searchWords(environmentID, search string) []string {
	var words []string
	for parts := range runs(search) {
		if len(parts) == 1 {
			words = append(words, hashWord(environmentID, parts[0]))
		}
		for i := 1; i < len(parts); i++ {
			words = append(words, hashWord(environmentID, parts[i-1]+"-"+parts[i]))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// A vocabulary is the hashed words of one session, oldest first.
type vocabulary struct {
	environmentID string
	words         []string
	known         map[string]bool
	grown         bool
}

func newVocabulary(environmentID, stored string) *vocabulary {
	v := &vocabulary{environmentID: environmentID, words: strings.Fields(stored), known: map[string]bool{}}
	for _, word := range v.words {
		v.known[word] = true
	}
	return v
}

func (v *vocabulary) addText(text string) {
	for parts := range runs(text) {
		for i, part := range parts {
			if v.add(part); i > 0 {
				v.add(parts[i-1] + "-" + part)
			}
		}
	}
}

func (v *vocabulary) add(word string) {
	hash := hashWord(v.environmentID, word)
	if v.known[hash] {
		return
	}
	if len(v.words) == maxWords { // The middle goes, since how a session began and what is new in it matter most.
		const from, to = maxWords / 2, maxWords * 6 / 10
		for _, dropped := range v.words[from:to] {
			delete(v.known, dropped)
		}
		v.words = slices.Delete(v.words, from, to)
	}
	v.words, v.known[hash], v.grown = append(v.words, hash), true, true
}

// addValue adds the texts and numbers in a JSON value, and its keys, which can be ids too.
func (v *vocabulary) addValue(given any) {
	switch given := given.(type) {
	case string:
		v.addText(given)
	case json.Number:
		v.addText(given.String())
	case []any:
		for _, item := range given {
			v.addValue(item)
		}
	case map[string]any:
		for key, item := range given {
			v.addText(key)
			v.addValue(item)
		}
	}
}

// addEncoded adds text that may be JSON, whose escapes would otherwise stick to the words.
func (v *vocabulary) addEncoded(text string) {
	var decoded any
	if value.Unmarshal([]byte(text), &decoded) != nil {
		decoded = text
	}
	v.addValue(decoded)
}

func (v *vocabulary) String() string { return " " + strings.Join(v.words, " ") + " " }
