package blob

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/folder"
)

// answering has an object in the version v1, and answers the changes to it with the statuses, in order.
func answering(t *testing.T, conditions *[]string, statuses ...int) *Bucket {
	return mock(t, "s3.test", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("ETag", `"v1"`)
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		switch query := r.URL.Query(); {
		case r.Method == http.MethodHead, query.Has("partNumber"), query.Has("uploadId") && r.Method == http.MethodDelete:
			if r.Header.Get("If-Match") != "" {
				t.Errorf("%s %s has a condition", r.Method, r.URL)
			}
		case query.Has("uploads"):
			_, _ = io.WriteString(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
		default:
			w.WriteHeader(statuses[len(*conditions)])
			*conditions = append(*conditions, r.Header.Get("If-Match"))
		}
	})
}

func TestAChangeCarriesItsConditionToTheBucket(t *testing.T) {
	put := func(size int) func(*Bucket) error {
		return func(b *Bucket) error {
			_, err := b.PutIf(t.Context(), "a", "v1", strings.NewReader(strings.Repeat("x", size)))
			return err
		}
	}
	remove := func(b *Bucket) error { return b.DeleteIf(t.Context(), "a", "v1") }
	for name, c := range map[string]struct {
		change     func(*Bucket) error
		statuses   []int
		conditions string
		want       error
	}{
		"a lost race":          {put(1), []int{412}, `"v1"`, folder.ErrChanged},
		"in parts":             {put(smallObject + 1), []int{412}, `"v1"`, folder.ErrChanged},
		"a removal":            {remove, []int{412}, `"v1"`, folder.ErrChanged},
		"a lost answer":        {put(1), []int{504, 412}, `"v1","v1"`, ErrUnanswered},
		"no conditional write": {put(1), []int{501, 200}, `"v1",`, nil},
	} {
		var conditions []string
		if err := c.change(answering(t, &conditions, c.statuses...)); !errors.Is(err, c.want) || strings.Join(conditions, ",") != c.conditions {
			t.Errorf("%s: got %v, with the conditions %q", name, err, conditions)
		}
	}
}

func TestAnObjectNeverPassesForOlderThanItIs(t *testing.T) {
	before := time.Now()
	_, age, err := answering(t, nil).Version(t.Context(), "a")
	if err != nil || *age > time.Since(before) {
		t.Errorf("got %v, %v", age, err)
	}
}

func TestAnObjectThatIsReplacedAfterOpenIsReadInItsNewVersion(t *testing.T) {
	b := mock(t, "s3.test", func(w http.ResponseWriter, r *http.Request) {
		version := "new"
		if r.Method == http.MethodHead {
			version = "old"
		}
		w.Header().Set("ETag", `"`+version+`"`)
		http.ServeContent(w, r, "", time.Now(), strings.NewReader(version))
	})
	for _, knowsSize := range []bool{false, true} {
		object, err := b.Open(t.Context(), "a")
		if err != nil {
			t.Fatal(err)
		}
		defer object.Close()
		if knowsSize {
			_, _ = object.Seek(0, io.SeekEnd)
			_, _ = object.Seek(0, io.SeekStart)
		}
		if content, err := io.ReadAll(object); (err != nil) != knowsSize || !knowsSize && string(content) != "new" {
			t.Errorf("knowing the old size is %t: got %q, %v", knowsSize, content, err)
		}
	}
}
