package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	quotes      = "\"'`"
	curlyQuotes = "“”„‘’‚«»"
)

// parseDotenv skips what it cannot read, since other tools share the file,
// unless the line is about one of our variables. No error shows a value.
func parseDotenv(label, text string) (variables, error) {
	parsed := variables{}
	text = strings.ReplaceAll(text, "\r", "\n")
	for number := 1; text != ""; number++ {
		line, rest, _ := strings.Cut(text, "\n")
		place := fmt.Sprintf("%s:%d", label, number)
		name, written, assigns := splitAssignment(line)
		switch {
		case assigns && isOurs(name):
			value, err := ourValue(written)
			if err != nil {
				return nil, fmt.Errorf("%s: %s %w", place, name, err)
			}
			parsed.set(name, variable{value: value, place: place})
		case assigns:
			var value string
			value, rest = foreignValue(written, text[len(line)-len(written):])
			number += strings.Count(value, "\n")
			parsed.set(name, variable{value: value, place: place})
		case meantForUs(line):
			return nil, fmt.Errorf("%s: write this line as ARCHMAX_NAME=value, or start it with # to leave it out", place)
		}
		text = rest
	}
	return parsed, nil
}

// splitAssignment gives the name and all that follows the equals sign.
func splitAssignment(line string) (name, written string, ok bool) {
	before, written, ok := strings.Cut(line, "=")
	words := strings.Fields(before)
	if len(words) == 2 && strings.EqualFold(words[0], "export") {
		words = words[1:]
	}
	if !ok || len(words) != 1 || strings.ContainsFunc(words[0], outsideName) {
		return "", "", false
	}
	return words[0], written, true
}

func outsideName(r rune) bool {
	return r >= utf8.RuneSelf || r != '_' && r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// meantForUs reports a line that names a variable of ours where a name belongs,
// as "set ARCHMAX_MODEL=x" and "ARCHMAX_MODEL: x" do.
func meantForUs(line string) bool {
	words := strings.Fields(line)
	if len(words) == 2 && words[0] == "export" && !strings.ContainsFunc(words[1], outsideName) {
		return false // a shell's way to export what another line set
	}
	if end := strings.IndexAny(line, "=#"); end >= 0 {
		line = line[:end]
	}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(line, "-", "_"), outsideName) {
		if isOurs(strings.TrimLeft(word, "_")) {
			return true
		}
	}
	return false
}

func ourValue(written string) (string, error) {
	value := unquoted(written)
	if startsWithAny(value, quotes) {
		opened := strings.TrimSpace(written)
		value, after, closed := strings.Cut(opened[1:], opened[:1])
		if !closed {
			return "", errors.New("has no closing quote on its line: add one")
		}
		if !endsLine(after) {
			return "", errors.New("has text after its closing quote: put the whole value in one pair of quotes, of a kind that it does not hold")
		}
		return value, nil
	}
	if strings.Trim(value, curlyQuotes) != value {
		return "", errors.New(`stands in curly quotes: use straight ones (") or none`)
	}
	if strings.TrimRight(value, quotes) != value {
		return "", errors.New("has a closing quote but no opening one: add one, or remove it")
	}
	return value, nil
}

// foreignValue reads another tool's value, which may span lines in quotes. Text
// starts with written and runs to the end of the file; rest follows the value's last line.
func foreignValue(written, text string) (value, rest string) {
	if opened := strings.TrimLeftFunc(written, unicode.IsSpace); startsWithAny(opened, quotes) {
		inside := text[len(written)-len(opened)+1:]
		if end := closingQuote(inside, opened[0]); end >= 0 {
			// Any other quote opens a later value, which a stray one must not swallow.
			if after, rest, _ := strings.Cut(inside[end+1:], "\n"); endsLine(after) {
				return inside[:end], rest
			}
		}
	}
	_, rest, _ = strings.Cut(text, "\n")
	return unquoted(written), rest
}

func closingQuote(text string, quote byte) int {
	for i := 0; i < len(text); i++ {
		if text[i] == quote {
			return i
		}
		if text[i] == '\\' && quote == '"' {
			i++
		}
	}
	return -1
}

// unquoted drops the space around a value, and a comment that follows a space.
func unquoted(written string) string {
	afterSpace := false
	for i, r := range written {
		if r == '#' && afterSpace {
			return strings.TrimSpace(written[:i])
		}
		afterSpace = unicode.IsSpace(r)
	}
	return strings.TrimSpace(written)
}

func endsLine(text string) bool { return unquoted(" "+text) == "" }

func startsWithAny(text, characters string) bool { return strings.TrimLeft(text, characters) != text }
