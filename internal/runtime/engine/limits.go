package engine

import (
	"crypto/rand"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/value"
)

// Text longer than these limits, in characters, is saved as a file, and the model gets a preview.
const (
	maxInlineResult  = 80_000
	maxInlineMessage = 200_000
)

// minInlineResult is the length of the longest preview, so saving a shorter result could gain nothing.
const minInlineResult = 10_000

// maxQuestionValue is how many characters of one value the instructions of a human state show.
const maxQuestionValue = 20_000

// Input beyond these limits is refused.
const (
	maxMessageBytes  = 16 << 20
	maxVariableBytes = 8 << 20
	// maxFilledBytes bounds what references may add to one call's arguments.
	maxFilledBytes   = 32 << 20
	maxNesting       = 100
	maxNameBytes     = 200
	maxTriggerBytes  = 1000
	maxPersonBytes   = 1000
	maxTitleChars    = 200
	maxRaiseCode     = 64
	maxEvidencePaths = 20
)

func checkMessageSize(message string) error {
	if len(message) > maxMessageBytes {
		return invalid("the message is larger than the limit of 16 MiB; hand it over as a file")
	}
	return nil
}

func checkVariable(name string, v any) error {
	switch {
	case !value.ValidName(name) || len(name) > maxNameBytes:
		return fmt.Errorf("%q is not a variable name: use %s, %d at most", clip(name, maxNameBytes), value.NameRule, maxNameBytes)
	case nestedDeeperThan(v, maxNesting):
		return fmt.Errorf("the variable '%s' is nested deeper than the limit of %d levels", name, maxNesting)
	case value.Size(v) > maxVariableBytes:
		return fmt.Errorf("the variable '%s' is larger than the limit of 8 MiB; keep it in a file", name)
	}
	return nil
}

func nestedDeeperThan(v any, levels int) bool {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if levels == 0 || nestedDeeperThan(item, levels-1) {
				return true
			}
		}
	case map[string]any:
		for _, item := range v {
			if levels == 0 || nestedDeeperThan(item, levels-1) {
				return true
			}
		}
	}
	return false
}

func longerThan(text string, chars int) bool {
	return len(text) > chars && utf8.RuneCountInString(text) > chars
}

// head returns the first chars characters of text.
func head(text string, chars int) string {
	for at := range text {
		if chars == 0 {
			return text[:at]
		}
		chars--
	}
	return text
}

// clip is head, with a mark where it cut.
func clip(text string, chars int) string {
	if start := head(text, chars); len(start) < len(text) {
		return start + "…"
	}
	return text
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// oneLine trims text, and reports whether 1 to chars characters on one line remain.
func oneLine(text string, chars int) (string, bool) {
	text = strings.TrimSpace(text)
	return text, text != "" && !longerThan(text, chars) && !strings.ContainsAny(text, "\r\n\u2028\u2029")
}

// quoted lists names as 'a', 'b'.
func quoted(names []string) string { return "'" + strings.Join(names, "', '") + "'" }

// mintID returns 9 letters and digits, the only form of call id that every endpoint takes.
func mintID() string { return rand.Text()[:9] }

func mintMessageID() string { return "msg-" + mintID() }
