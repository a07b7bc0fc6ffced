package cases

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/value"
)

// How much a failure shows of a text, of a list, and of a text in a list.
const (
	maxShownChars = 500
	maxShownItems = 10
	maxItemChars  = 60
)

// cut keeps the first characters of a text, and counts the rest.
func cut(text string, chars int) string {
	for at := range text {
		if chars--; chars < 0 {
			return fmt.Sprintf("%s…(+%d chars)", text[:at], utf8.RuneCountInString(text[at:]))
		}
	}
	return text
}

// cutStart keeps the last characters of a text.
func cutStart(text string, chars int) string {
	at := len(text)
	for ; chars > 0 && at > 0; chars-- {
		_, size := utf8.DecodeLastRuneInString(text[:at])
		at -= size
	}
	if at > 0 {
		return "…" + text[at:]
	}
	return text
}

func showValue(v any) string { return cut(string(value.JSON(v)), maxShownChars) }

// latest lists the last items, and counts those before them.
func latest[T any](items []T, separator string, show func(T) string) string {
	var shown []string
	if earlier := len(items) - maxShownItems; earlier > 0 {
		shown, items = append(shown, fmt.Sprintf("(%d earlier)", earlier)), items[earlier:]
	}
	for _, item := range items {
		shown = append(shown, show(item))
	}
	return strings.Join(shown, separator)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
