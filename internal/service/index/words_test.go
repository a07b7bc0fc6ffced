package index

import (
	"fmt"
	"strings"
	"testing"
)

func (v *vocabulary) matches(search string) bool {
	for _, word := range searchWords(v.environmentID, search) {
		if !strings.Contains(v.String(), " "+word+" ") {
			return false
		}
	}
	return true
}

func FuzzATextIsFoundByItself(f *testing.F) {
	for _, seed := range []string{"ORD-1042", "Ünïcode, ΣΟΦΌΣ", "注文 番号", "a\x00b \xff", "ann@example.com"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v := newVocabulary("main", "")
		if v.addText("before " + text + " after"); len(v.words) < maxWords/2 && !v.matches(text) {
			t.Errorf("%q is not found", text)
		}
	})
}

func TestALongSessionKeepsItsFirstAndItsNewestWords(t *testing.T) {
	v := newVocabulary("main", "")
	for i := range 3 * maxWords {
		v.addText(fmt.Sprint("w", i))
	}
	if len(v.words) > maxWords || !v.matches("w0") || !v.matches(fmt.Sprint("w", 3*maxWords-1)) || v.matches(fmt.Sprint("w", maxWords)) {
		t.Errorf("it has %d words", len(v.words))
	}
}

func TestEscapesInAResultDoNotHideItsWords(t *testing.T) {
	v := newVocabulary("main", "")
	if v.addEncoded(`{"note": "see\nORD-7, M\u00fcller"}`); !v.matches("ord-7 müller") || newVocabulary("staging", v.String()).matches("ord-7") {
		t.Error(v)
	}
}
