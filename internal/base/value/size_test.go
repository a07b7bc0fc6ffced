package value

import (
	"encoding/json"
	"errors"
	"runtime"
	"strings"
	"testing"
)

func repeated(item string, n int) []byte {
	return []byte(`{"rows":[` + strings.Repeat(item+",", n-1) + item + "]}")
}

func TestTheEstimateOfMemoryIsCloseToWhatDecodingTakes(t *testing.T) {
	for _, item := range []string{`{"k":1}`, `{}`, `0`, `[]`, `[[1]]`, `"a,{["`, `{"id":12345,"sku":"A-1","qty":3,"price":9.5,"note":"By \"air\""}`} {
		data := repeated(item, 20_000)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		decoded, err := Object(data)
		runtime.GC()
		runtime.ReadMemStats(&after)
		count := CountText(data)
		if err != nil || CountOf(decoded) != count {
			t.Errorf("%s: counted %v in the text and %v decoded; %v", item, count, CountOf(decoded), err)
		}
		if taken, estimate := int64(after.HeapAlloc)-int64(before.HeapAlloc), count.Memory()+int64(len(data)); taken > estimate {
			t.Errorf("%s: took %d bytes, and the estimate is %d", item, taken, estimate)
		}
	}
}

func TestTooManyValuesAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	for _, data := range [][]byte{repeated(`{}`, MaxObjects), repeated(`0`, MaxValues)} {
		var err error
		if allocations := testing.AllocsPerRun(1, func() { _, err = Object(data) }); !errors.Is(err, ErrTooManyValues) || allocations > 10 {
			t.Errorf("got %v after %v allocations", err, allocations)
		}
	}
}

func FuzzCompactKeepsTheValue(f *testing.F) {
	f.Add(`{ "b": "\u0070e\/ar\"", "a\\": [1.50, "<"] }`)
	f.Add(`"\\`)
	f.Fuzz(func(t *testing.T, text string) {
		compact, err := Compact([]byte(text))
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("got %v", err)
		}
		var was, is any
		if err == nil && (Unmarshal([]byte(text), &was) != nil || Unmarshal(compact, &is) != nil || !Equal(was, is)) {
			t.Errorf("got %s", compact)
		}
	})
}
