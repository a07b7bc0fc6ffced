package httpapi

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
)

const ledger = mainEnv + "/storage/ledger"

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func TestStorage(t *testing.T) {
	onBothSizes(t, func(t *testing.T, owner *user) {
		const page = "<script>alert(1)</script>"
		tag := owner.want(200, "PUT "+ledger+"/2026/über%20uns.html", page).is("size", "25", "sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(page)))).header.Get("ETag")
		owner.want(200, "PUT "+ledger+"/empty", "")
		owner.get(ledger + "/empty").equals("")
		owner.get(mainEnv+"/storage").is("items.*.name", "ledger")
		owner.get(ledger).is("items.*.path+size", "2026/über uns.html:25 empty:0")

		const file = ledger + "/2026/über%20uns.html"
		served := owner.get(file)
		if served.equals(page); served.header.Get("Content-Type") != "application/octet-stream" || !strings.Contains(served.header.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("a browser could run it: %v", served.header)
		}
		owner.want(206, "GET "+file, "", "Range", "bytes=8-12").equals("alert")
		owner.refused(412, "file.changed", "GET "+file, "", "If-Match", `"other"`)
		if past := owner.refused(416, "range.invalid", "GET "+file, "", "Range", "bytes=9000-"); !strings.HasPrefix(past.header.Get("Content-Range"), "bytes */") {
			t.Errorf("the size is not told: %v", past.header)
		}
		owner.want(200, "PUT "+file, "mine", "If-Match", tag)
		owner.refused(412, "file.changed", "PUT "+file, "theirs", "If-Match", tag)
		owner.refused(409, "path.clash", "PUT "+ledger+"/2026", "x")
		owner.refused(409, "path.clash", "PUT "+ledger+"/empty/x", "x")
		owner.refused(422, "path.invalid", "PUT "+mainEnv+"/storage/a.csv", "no folder")
		for _, name := range []string{"skills", "Workflows", "scratchpad", "AGENTS.md"} {
			owner.refused(422, "name.reserved", "PUT "+mainEnv+"/storage/"+name+"/a", "x")
		}
		owner.refused(409, "folder.exists", "PUT "+mainEnv+"/mounts/ledger", `{"connection": "bucket"}`)

		owner.want(204, "DELETE "+file)
		owner.refused(404, "file.not_found", "GET "+file)
		owner.want(204, "DELETE "+ledger)
		owner.refused(404, "folder.not_found", "GET "+ledger+"/empty")
	})
}

func (w *world) store() blob.Store {
	if w.config.Blobs == "" {
		return blob.Folder(w.config.Data + "/blobs")
	}
	address, err := blob.ParseBucket(w.config.Blobs)
	check(w.t, err)
	bucket, err := blob.OpenBucket(address)
	check(w.t, err)
	return bucket
}

func TestContentIsStoredOnceAndCollectedADayAfterItsLastUse(t *testing.T) {
	onBothSizes(t, func(t *testing.T, owner *user) {
		w := owner.world
		owner.want(200, "PUT "+ledger+"/a", "same")
		owner.want(200, "PUT "+ledger+"/b", "same")
		owner.fork("staging", "main")
		d := w.database()
		defer d.Close()
		keys, err := db.All[string](d.Live(t.Context()), "SELECT object_key FROM blobs UNION SELECT object_key FROM blob_trash")
		check(t, err)
		wantObjects := func(after time.Duration, want int) {
			t.Helper()
			w.pass(after)
			check(t, w.app.CleanUp(t.Context()))
			found := 0
			for _, key := range keys {
				if object, err := w.store().Open(t.Context(), key); err == nil {
					found++
					object.Close()
				}
			}
			if found != want {
				t.Errorf("%d objects, want %d", found, want)
			}
		}
		wantObjects(0, 1)
		owner.want(204, "DELETE "+ledger)
		wantObjects(0, 1)
		wantObjects(48*time.Hour, 1)
		owner.get(staging + "/storage/ledger/b").equals("same")

		owner.want(204, "DELETE "+staging)
		wantObjects(0, 1)
		owner.want(200, "PUT "+ledger+"/again", "same")
		wantObjects(23*time.Hour, 1)
		wantObjects(2*time.Hour, 0)
		owner.get(ledger + "/again").equals("same")
	})
}

func TestAnUploadThatBreaksOffChangesNothing(t *testing.T) {
	onBothSizes(t, func(t *testing.T, owner *user) {
		owner.want(200, "PUT "+ledger+"/a", "whole")
		for _, declared := range []int64{0, 20 << 20} {
			request, _ := http.NewRequest(http.MethodPut, owner.world.url+apiPrefix+ledger+"/a", io.MultiReader(noise(10<<20), iotest.ErrReader(errors.New("unplugged"))))
			request.Header.Set("Authorization", "Bearer "+owner.key)
			request.ContentLength = declared
			if response, err := http.DefaultClient.Do(request); err == nil {
				response.Body.Close()
				t.Fatal("it was answered")
			}
		}
		owner.world.restart()
		owner.get(ledger + "/a").equals("whole")
	})
}

// It is not parallel, since it watches the process's heap.
func TestLargeFilesStream(t *testing.T) {
	const size = 96 << 20
	sum := sha256.New()
	_, _ = io.Copy(sum, noise(size))
	for name, adjust := range map[string]func(*world){"folder": func(*world) {}, "s3": withS3} {
		t.Run(name, func(t *testing.T) {
			owner := newWorld(t, "", adjust).withAgent()
			var before, midway runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			content := noise(size)
			measure := readerFunc(func([]byte) (int, error) {
				runtime.GC()
				runtime.ReadMemStats(&midway)
				return 0, io.EOF
			})
			owner.stream("PUT "+ledger+"/big", io.MultiReader(io.LimitReader(content, size-1), measure, content)).is("sha256", fmt.Sprintf("%x", sum.Sum(nil)))
			if held := int64(midway.HeapAlloc - before.HeapAlloc); held > size/3 {
				t.Errorf("it held %d bytes", held)
			}
			want, _ := io.ReadAll(noise(20 << 20))
			owner.want(206, "GET "+ledger+"/big", "", "Range", fmt.Sprintf("bytes=%d-%d", 7<<20, len(want)-1)).equals(string(want[7<<20:]))
		})
	}
}

type readerFunc func([]byte) (int, error)

func (r readerFunc) Read(into []byte) (int, error) { return r(into) }
