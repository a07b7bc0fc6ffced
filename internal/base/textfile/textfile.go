// Package textfile reads the files that people write, however their editor
// saved them.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size limit of every authored file.
const MaxBytes = 2 << 20

// ErrTooLarge is returned, after reading no further, for a file past MaxBytes.
var ErrTooLarge = errors.New("the file is larger than the limit of 2 MiB")

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read returns a file's text without a byte-order mark and with \n line ends.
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
	return Text(data), nil
}

// Text is like Read, for bytes that are already in memory.
func Text(data []byte) string { return lineEnds.Replace(Decode(data)) }

// Decode is Text with the line ends left as they are.
func Decode(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot decode
	return string(data)
}

// ReadOptional is Read, with a missing file read as empty.
func ReadOptional(fsys fs.FS, name string) (string, error) {
	text, err := Read(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}
