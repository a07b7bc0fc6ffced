package workspace_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/testenv/texts"
)

const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"

func TestReadingPages(t *testing.T) {
	f := newFixture(t, files{
		"tides.txt": "low\nrising\nhigh\nfalling\n", "open.txt": "a\nb", "blank.txt": "\n\n", "empty.txt": "",
		"dos.txt": "a\r\nb\r\n", "charts/north.txt": "x", "long.txt": strings.Repeat("x\n", 250),
	})
	f.want(`read_file {"file_path":"tides.txt"}`, "@@ lines 1-4 of 4 @@", "low", "rising", "high", "falling")
	f.want(`read_file {"path":"/x/../tides.txt","offset":1,"limit":"2"}`, "@@ lines 2-3 of 4 | next offset 3 @@", "rising", "high")
	f.want(`read_file {"file_path":"tides.txt","offset":-5,"limit":1.0}`, "@@ lines 1-1 of 4 | next offset 1 @@", "low")
	f.want(`read_file {"file_path":"tides.txt","offset":3,"limit":1e30}`, "@@ lines 4-4 of 4 @@", "falling")
	f.want(`read_file {"file_path":"open.txt","offset":null}`, "@@ lines 1-2 of 2 @@", "a", "b")
	f.want(`read_file {"file_path":"blank.txt"}`, "@@ lines 1-2 of 2 @@", "", "")
	f.want(`read_file {"file_path":"empty.txt"}`, "(empty file)")
	f.want(`read_file {"file_path":"dos.txt"}`, "@@ lines 1-2 of 2 @@", "a\r", "b\r")
	f.want(`read_file {"file_path":"long.txt"}`, "@@ lines 1-100 of 250 | next offset 100 @@", strings.Repeat("x\n", 99)+"x")
	f.wantError(`read_file {"file_path":"tides.txt","offset":4}`, "has 4 line(s)")
	f.wantError(`read_file {"file_path":"moon.txt"}`, "'moon.txt' does not exist")
	f.wantError(`read_file {"file_path":"charts"}`, "is a directory")
	f.wantError(`read_file {"file_path":"/"}`, "is a directory")
	f.wantError(`read_file {"file_path":"tides.txt/x"}`, "lies under a file")
	f.wantError(`read_file {"file_path":"../tides.txt"}`, "climbs above")
}

func TestAPageEndsWithinItsLimitOfCharacters(t *testing.T) {
	line := strings.Repeat("é", 29_999)
	exact := strings.Repeat("𝄞", workspace.MaxResultChars)
	f := newFixture(t, files{"wide.txt": strings.Repeat(line+"\n", 3), "exact.txt": exact + "\nend", "one.txt": exact + "𝄞\nend"})
	f.want(`read_file {"file_path":"wide.txt"}`, "@@ lines 1-2 of 3 | next offset 2 @@", line, line)
	f.want(`read_file {"file_path":"exact.txt"}`, "@@ lines 1-1 of 2 | next offset 1 @@", exact)
	f.want(`read_file {"file_path":"one.txt"}`, "@@ lines 1-1 of 2 | next offset 1 @@", exact,
		"... [line 1 is cut after 80000 characters; use archmax_eval to work on all of it]")
}

func TestPagesAddUpToTheFile(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var lines []string
		for i, length := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 7, 30_000, 65_535}), 1, 6).Draw(rt, "lengths") {
			lines = append(lines, strings.Repeat(string(rune('a'+i)), length))
		}
		limit := rapid.IntRange(1, 4).Draw(rt, "limit")
		content := strings.Join(lines, "\n") + "\n"
		f := &fixture{TB: t, dir: "/none/none"}
		f.Tree = open(t, workspace.Mount{Name: "m", FS: texts.FS(files{"f": content})}).Tree(folder.NewMemory())
		var joined string
		for offset := 0; offset < len(lines); offset = strings.Count(joined, "\n") {
			_, body, _ := strings.Cut(f.run(fmt.Sprintf(`read_file {"file_path":"m/f","offset":%d,"limit":%d}`, offset, limit)), "\n")
			joined += body + "\n"
		}
		if joined != content {
			rt.Fatalf("the pages hold %d bytes and differ from the file's %d", len(joined), len(content))
		}
	})
}

func TestALoneCREndsALine(t *testing.T) {
	f := newFixture(t, files{"piers.csv": "north\rsouth\rwest\r"})
	f.want(`read_file {"file_path":"piers.csv","offset":1}`, "@@ lines 2-3 of 3 @@", "south", "west")
	f.want(`grep {"pattern":"south"}`, "/piers.csv:", "  2: south")
	f.base.Raw = true
	f.want(`read_file {"file_path":"piers.csv"}`, "north\rsouth\rwest\r")
}

func TestScriptsReadRawText(t *testing.T) {
	large := strings.Repeat(strings.Repeat("x", 1023)+"\n", 10<<10)
	f := newFixture(t, files{"tides.txt": "\ufefflow\r\nrising\nhigh\n", "empty.txt": "", "fits.txt": large, "over.txt": large + "y", "buoy.png": png})
	f.base = workspace.Call{Raw: true, MaxImageBytes: 1000}
	f.want(`read_file {"file_path":"tides.txt"}`, "low\r\nrising\nhigh\n")
	f.want(`read_file {"file_path":"tides.txt","offset":1}`, "rising", "high")
	f.want(`read_file {"file_path":"empty.txt"}`, "")
	f.want(`read_file {"file_path":"empty.txt","limit":2}`, "")
	f.want(`read_file {"file_path":"fits.txt"}`, large)
	f.want(`read_file {"file_path":"over.txt","offset":10240}`, "y")
	f.wantError(`read_file {"file_path":"over.txt"}`, "10 MiB")
	f.wantError(`read_file {"file_path":"over.txt","limit":20000}`, "10 MiB")
	f.wantError(`read_file {"file_path":"buoy.png"}`, "is a binary file")
}

func TestBinaryFilesAndPictures(t *testing.T) {
	f := newFixture(t, files{
		"buoy.PNG": png, "wrong.jpg": png, "fake.gif": "no picture", "call.mp3": strings.Repeat("%", 3400),
		"late.log": strings.Repeat("text\n", 20_000) + "\x00", "logo.svg": "<svg/>",
	})
	f.wantError(`read_file {"file_path":"buoy.PNG"}`, "'buoy.PNG' is a binary file (image/png, 16 B) ")
	f.wantError(`read_file {"file_path":"late.log"}`, "is a binary file (application/octet-stream, 100.0 KB) ")
	f.want(`read_file {"file_path":"logo.svg"}`, "@@ lines 1-1 of 1 @@", "<svg/>")

	f.base.MaxImageBytes = 16
	result, err := f.call(`read_file {"file_path":"/buoy.PNG"}`)
	if want := (workspace.Result{Text: "Image '/buoy.PNG' (image/png, 16 B) is shown below.", Images: []string{"buoy.PNG"}}); err != nil || !reflect.DeepEqual(result, want) {
		t.Errorf("got %+v, %v", result, err)
	}
	f.wantError(`read_file {"file_path":"call.mp3"}`, "is a binary file (audio/mpeg, 3.4 KB) ")
	f.wantError(`read_file {"file_path":"fake.gif"}`, "does not hold a PNG")
	if image, err := f.Image("wrong.jpg", 16); err != nil || image.MediaType != "image/png" || string(image.Data) != png {
		t.Errorf("got %+v, %v", image, err)
	}
	if _, err := f.Image("gone.png", 16); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted picture gave %v", err)
	}
	f.base.MaxImageBytes = 15
	f.wantError(`read_file {"file_path":"buoy.PNG"}`, "over the limit of 15 B")
}

// streamed serves one file, "data", whose content is made as it is read.
type streamed struct {
	fstest.MapFS
	content func() io.Reader
}

type streamedFile struct {
	fs.File
	content io.Reader
}

func (f streamedFile) Read(into []byte) (int, error) { return f.content.Read(into) }

func (s streamed) Open(name string) (fs.File, error) {
	file, err := s.MapFS.Open(name)
	if name == "data" {
		file = streamedFile{file, s.content()}
	}
	return file, err
}

func streamedMount(content func() io.Reader) workspace.Mount {
	return workspace.Mount{Name: "feed", FS: streamed{texts.FS(files{"data": strings.Repeat(" ", 1<<16)}), content}}
}

func repeated(block string, times int, last string) func() io.Reader {
	return func() io.Reader {
		var parts []io.Reader
		for range times {
			parts = append(parts, strings.NewReader(block))
		}
		return io.MultiReader(append(parts, strings.NewReader(last))...)
	}
}

func TestLargeFilesStreamInBoundedMemory(t *testing.T) {
	for name, block := range map[string]string{
		"many lines": strings.Repeat(strings.Repeat("x", 1023)+"\n", 1024),
		"one line":   strings.Repeat("x", 1<<20),
	} {
		f := newFixture(t, nil, streamedMount(repeated(block, 32, "beacon")))
		for line, want := range map[string]string{
			`read_file {"file_path":"feed/data"}`:                   "@@ lines 1-",
			`grep {"pattern":"beacon"}`:                             "beacon",
			`copy_file {"source":"feed/data","destination":"copy"}`: "(33.6 MB)",
		} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			got := f.run(line)
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 || !strings.Contains(got, want) {
				t.Errorf("%s, %s: allocated %d bytes and gave %.100q", name, line, allocated, got)
			}
		}
	}
}

type readerFunc func([]byte) (int, error)

func (r readerFunc) Read(into []byte) (int, error) { return r(into) }

func TestCancellingStopsAnEndlessRead(t *testing.T) {
	for tool, args := range map[string]map[string]any{
		"read_file": {"file_path": "feed/data"},
		"grep":      {"pattern": "beacon"},
		"copy_file": {"source": "feed/data", "destination": "copy"},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		f := newFixture(t, files{"kept": ""}, streamedMount(func() io.Reader {
			return readerFunc(func(into []byte) (int, error) { cancel(); return copy(into, "x"), nil })
		}))
		if _, err := f.Run(ctx, workspace.Call{Tool: tool, Args: args}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", tool, err)
		}
		f.wantStored(files{"kept": ""})
		cancel()
	}
}

func TestAFailingStorageShowsNoHostPathAndLeavesNoPartialCopy(t *testing.T) {
	f := newFixture(t, files{"kept": "beacon"}, streamedMount(func() io.Reader {
		broken := readerFunc(func([]byte) (int, error) { return 0, errors.New("read /srv/private/data: lost") })
		return io.MultiReader(strings.NewReader("half"), broken)
	}))
	f.want(`copy_file {"source":"feed/data","destination":"copy"}`, "Error: 'feed/data' cannot be accessed: the storage failed.")
	f.want(`grep {"pattern":"beacon"}`, "/kept:", "  1: beacon", "Note: 1 file(s) or directories could not be read.")
	f.wantStored(files{"kept": "beacon"})
}
