// Package wire has the small types that the requests and answers of several services share.
package wire

import (
	"encoding/json"
)

// Given is the new value of a field that a change may leave out.
func Given[T any](field *T, otherwise T) T {
	if field == nil {
		return otherwise
	}
	return *field
}

// A Clearable is a field of a change that null resets to its zero value.
type Clearable[T any] struct {
	Value T
	Given bool
}

// UnmarshalJSON is called for null too, but not for a field that is left out.
func (c *Clearable[T]) UnmarshalJSON(data []byte) error {
	c.Given = true
	return json.Unmarshal(data, &c.Value)
}
