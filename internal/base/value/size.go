package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"sync"
)

// The limits of one JSON text from outside. Its length does not bound the memory
// that it takes once it is decoded: {"k":1} takes fifty times its size.
const (
	MaxValues  = 1_000_000
	MaxObjects = 200_000
)

// ErrTooManyValues is worded to follow the name of what was refused.
var ErrTooManyValues = errors.New("has more than a million values or 200,000 objects")

// A Count is the number of values in some JSON, and of the objects among them.
type Count struct{ Values, Objects int }

// CountText counts without decoding. It takes any text, and allocates nothing.
func CountText(data []byte) (c Count) {
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = stringEnd(data, i)
		case '{':
			c.Objects++
			c.Values++
		case ',', '[':
			c.Values++
		}
	}
	return c
}

// stringEnd returns the index of the quote that closes the one at start, or len(data).
func stringEnd(data []byte, start int) int {
	for i := start + 1; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(data)
}

// CountOf is CountText for a decoded value.
func CountOf(v any) (c Count) {
	switch v := v.(type) {
	case []any:
		c.Values = max(len(v), 1)
		for _, item := range v {
			c = c.Plus(CountOf(item))
		}
	case map[string]any:
		c = Count{Values: max(len(v), 1), Objects: 1}
		for _, item := range v {
			c = c.Plus(CountOf(item))
		}
	}
	return c
}

// Plus adds two counts.
func (c Count) Plus(other Count) Count {
	return Count{c.Values + other.Values, c.Objects + other.Objects}
}

// Check fails with ErrTooManyValues past the limits.
func (c Count) Check() error {
	if c.Values > MaxValues || c.Objects > MaxObjects {
		return ErrTooManyValues
	}
	return nil
}

// Memory estimates the bytes that the decoded values take, apart from their text.
func (c Count) Memory() int64 {
	const perValue, perObject = 56, 336 // Go's smallest map has room for eight entries
	return int64(c.Values)*perValue + int64(c.Objects)*perObject
}

// heavyDecoding is locked while a text of many values is decoded. That work is all processor time, so decoding a
// hundred at once would be no faster, and each would hold its memory until the end.
var heavyDecoding sync.Mutex

func isHeavy(data []byte) bool {
	const heavyBytes = 4 << 20
	return len(data) > 16<<10 && CountText(data).Memory() > heavyBytes
}

// Compact rewrites a JSON text without decoding it as a whole. Space goes, and
// strings are escaped as JSON escapes them, but keys keep their order.
func Compact(data []byte) ([]byte, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return nil, err
	}
	if data = compact.Bytes(); bytes.IndexByte(data, '\\') < 0 {
		return data, nil
	}
	rewritten := make([]byte, 0, len(data))
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(rewritten, data...), nil
		}
		end := stringEnd(data, start) + 1
		quoted := data[start:end]
		if bytes.IndexByte(quoted, '\\') >= 0 {
			var text string
			if err := json.Unmarshal(quoted, &text); err != nil {
				return nil, err
			}
			quoted = JSON(text)
		}
		rewritten, data = append(append(rewritten, data[:start]...), quoted...), data[end:]
	}
}
