package textfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func folderWith(t *testing.T, content string) fs.FS {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "menu.md"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return os.DirFS(dir)
}

func TestEditorsMakeNoDifference(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":        "é\nb\n",
		"CR":           "é\rb\r",
		"BOM and CRLF": "\uFEFFé\r\nb\r\n",
		"UTF-16 LE":    "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\n\x00",
		"UTF-16 BE":    "\xfe\xff\x00\xe9\x00\n\x00b\x00\n",
	} {
		if got, err := Read(folderWith(t, saved), "menu.md"); got != "é\nb\n" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAnotherEncodingIsNamedWithItsLine(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		_, err := Read(folderWith(t, "tea"+lineEnd+"caf\xe9"), "menu.md")
		if err == nil || !strings.Contains(err.Error(), "menu.md: line 2 is in another encoding than UTF-8, such as Windows-1252") {
			t.Errorf("%q: got %v", lineEnd, err)
		}
	}
}

func TestALoneCREndsALineWhereverAReadEnds(t *testing.T) {
	const saved, want = "a\rb\r\nc\r\r\nd\n\r", "a\nb\r\nc\n\r\nd\n\n"
	for _, pieces := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		if err := iotest.TestReader(WithoutLoneCR(pieces(strings.NewReader(saved))), []byte(want)); err != nil {
			t.Error(err)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	full := strings.Repeat("a", MaxBytes)
	if got, err := Read(folderWith(t, full), "menu.md"); got != full || err != nil {
		t.Errorf("at the limit: got %d bytes, %v", len(got), err)
	}
	_, err := ReadOptional(folderWith(t, full+"a"), "menu.md")
	if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "menu.md") {
		t.Errorf("past the limit: got %v", err)
	}
}

func TestOnlyAMissingFileIsOptional(t *testing.T) {
	folder := folderWith(t, "")
	if _, err := Read(folder, "wines.md"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Read gave %v", err)
	}
	if got, err := ReadOptional(folder, "wines.md"); got != "" || err != nil {
		t.Errorf("ReadOptional gave %q, %v", got, err)
	}
	if _, err := ReadOptional(folder, "."); err == nil {
		t.Error("a folder was read as a file")
	}
}
