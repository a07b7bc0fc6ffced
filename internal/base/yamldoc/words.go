package yamldoc

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/archmax/archmax/internal/base/value"
)

// These keep a message readable, and cheap to make, whatever a file holds.
const (
	maxQuoted     = 100
	maxListed     = 30
	maxCandidates = 2000
	maxMisspelt   = 64
)

// printable cuts long text and escapes what a terminal would act on.
func printable(text string) string {
	var out strings.Builder
	for _, r := range value.Shorten(text, maxQuoted) {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Quote makes an author's text fit for a one-line message, in single quotes.
func Quote(text string) string { return "'" + printable(text) + "'" }

// Describe names a value for a message, as in `got the string "6"`.
func Describe(v any) string {
	switch v := v.(type) {
	case string:
		return `the string "` + printable(v) + `"`
	case json.Number:
		return "the number " + printable(v.String())
	case bool:
		return strconv.FormatBool(v)
	}
	return value.Kind(v)
}

// Join lists names for a message, and counts those that do not fit.
func Join(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	listed := make([]string, min(len(names), maxListed))
	for i := range listed {
		listed[i] = printable(names[i])
	}
	if more := len(names) - len(listed); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(listed, ", "), more)
	}
	return strings.Join(listed, ", ")
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Closest returns the valid name that word is probably a misspelling of, or "".
func Closest(word string, valid []string) string {
	if len(word) > maxMisspelt || len(valid) > maxCandidates {
		return ""
	}
	word = separators.Replace(strings.ToLower(word))
	closest, least := "", min(len(word)/4+1, 3, len(word)-1)+1
	for _, name := range valid {
		if len(name) > maxMisspelt {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, separators.Replace(strings.ToLower(name))); distance < least {
			closest, least = name, distance
		}
	}
	return closest
}

// Choices prints as the end of a message about a name that is not valid:
// "Did you mean 'port'? Known keys: host, port." The work is done on printing.
type Choices struct {
	Got   string
	Label string // as "Known keys"
	Valid []string
}

func (c Choices) String() string {
	list := c.Label + ": " + Join(c.Valid) + "."
	if closest := Closest(c.Got, c.Valid); closest != "" {
		return "Did you mean " + Quote(closest) + "? " + list
	}
	return list
}
