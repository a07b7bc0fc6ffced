package workspace

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/archmax/archmax/internal/base/textfile"
)

const (
	encodingAdvice = `Call read_file with the added argument "encoding", such as "windows-1252" for Western Europe and the Americas, "windows-1251" or "shift_jis"`

	errMixesEncodings fault = "is in another encoding than UTF-8, such as Windows-1252 or UTF-16, so this change could damage it. " +
		"Read it, and store the whole changed text with write_file, which writes UTF-8"
)

// assumedEncoding reads read_file's argument "encoding". Only the error for a file that needs it tells a model of it.
func assumedEncoding(r *request) (encoding.Encoding, error) {
	name, _ := r.Args["encoding"].(string)
	if name == "" {
		return encoding.Nop, nil
	}
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, errors.New(quote(name) + " is not a known encoding. " + encodingAdvice)
	}
	return named, nil
}

// checkEncoding refuses text that would reach the reader with letters lost. offset is the number of lines before it.
func (p *place) checkEncoding(text []byte, offset int) error {
	if wrong, found := errors.AsType[*textfile.EncodingError](textfile.Check(text)); found {
		return p.fail(faultf("is in another encoding than UTF-8, as line %d shows. %s", offset+wrong.Line, encodingAdvice))
	}
	return nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// editKeepsEncoding allows only ASCII edits of a file that is not UTF-8. A match must not follow a byte
// outside ASCII there, since in Shift JIS, for example, the two can be one character.
func editKeepsEncoding(content, old, replacement string) bool {
	if utf8.ValidString(content) {
		return true
	}
	if !isASCII(old + replacement) {
		return false
	}
	for before, rest, found := strings.Cut(content, old); found && old != ""; before, rest, found = strings.Cut(rest, old) {
		if before != "" && before[len(before)-1] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// onlyUTF8 ends a stream with errMixesEncodings at its first byte that is not UTF-8.
type onlyUTF8 struct{ validated io.Reader }

func newOnlyUTF8(r io.Reader) onlyUTF8 {
	return onlyUTF8{transform.NewReader(r, encoding.UTF8Validator)}
}

func (o onlyUTF8) Read(into []byte) (int, error) {
	n, err := o.validated.Read(into)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = errMixesEncodings
	}
	return n, err
}
