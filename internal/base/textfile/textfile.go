// Package textfile reads the files that people write, however their editor
// saved them.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size limit of every authored file.
const MaxBytes = 2 << 20

// ErrTooLarge is returned, after reading no further, for a file past MaxBytes.
var ErrTooLarge = errors.New("the file is larger than the limit of 2 MiB")

// Read returns a file's text without a byte-order mark and with \n line ends.
// With an [*EncodingError] it also returns what it could read.
func Read(fsys fs.FS, name string) (string, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxBytes {
		return "", fmt.Errorf("%s: %w", name, ErrTooLarge)
	}
	if err := Check(data); err != nil {
		return Text(data), fmt.Errorf("%s: %w", name, err)
	}
	return Text(data), nil
}

// Text is like Read, for bytes that are already in memory.
func Text(data []byte) string { return PlainLineEnds(Decode(data)) }

// PlainLineEnds turns CRLF and CR into \n.
func PlainLineEnds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Decode is Text with the line ends left as they are.
func Decode(data []byte) string {
	data, _, _ = transform.Bytes(decoder(unicode.UTF8), data) // it replaces what it cannot decode
	return string(data)
}

// decoder reads UTF-8 or UTF-16 if a byte-order mark says so, and otherwise the assumed encoding. It never guesses.
func decoder(assumed encoding.Encoding) transform.Transformer {
	return unicode.BOMOverride(assumed.NewDecoder())
}

// NewReader decodes a stream. With encoding.Nop it passes on the bytes that are not UTF-8, for [Check] to find.
func NewReader(r io.Reader, assumed encoding.Encoding) io.Reader {
	return transform.NewReader(r, decoder(assumed))
}

// An EncodingError is for text that is neither UTF-8 nor marked as UTF-16.
type EncodingError struct{ Line int }

func (e *EncodingError) Error() string {
	return fmt.Sprintf("line %d is in another encoding than UTF-8, such as Windows-1252, so the file must be saved again as UTF-8", e.Line)
}

// Check returns an [*EncodingError] if [Decode] would lose letters.
func Check(data []byte) error {
	if utf8.Valid(data) {
		return nil
	}
	text, _, _ := transform.Bytes(decoder(encoding.Nop), data)
	if valid, _, err := transform.Bytes(encoding.UTF8Validator, text); err != nil {
		return &EncodingError{Line: strings.Count(PlainLineEnds(string(valid)), "\n") + 1}
	}
	return nil
}

// ReadOptional is Read, with a missing file read as empty.
func ReadOptional(fsys fs.FS, name string) (string, error) {
	text, err := Read(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}
