package flatfs

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAnOverlayLeavesWhatIsBelow(t *testing.T) {
	below := FS{&Memory{}}
	above := FS{Overlay{Below: below.List, Changes: &Memory{}, Folder: "ledger"}}
	write := func(to FS, name, content string) error {
		_, err := to.WriteFile(name, strings.NewReader(content), true)
		return err
	}
	if err := errors.Join(write(below, "a/kept", "1"), write(below, "a/edited", "2"), write(below, "b/removed", "3"),
		write(above, "a/edited", "new"), write(above, "c/empty", ""), above.Remove("b/removed")); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(fstest.TestFS(below, "a/kept", "a/edited", "b/removed"), fstest.TestFS(above, "a/kept", "a/edited", "c/empty")); err != nil {
		t.Fatal(err)
	}
	old, _ := fs.ReadFile(below, "a/edited")
	edited, _ := fs.ReadFile(above, "a/edited")
	if _, err := fs.Stat(above, "b"); string(old) != "2" || string(edited) != "new" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("below has %q, and above %q and %v", old, edited, err)
	}
}
