// Package wire has the small types that the requests and responses of several services share. wire.go has warnings and
// the optional fields of a change, and files.go has uploads, downloads and their preconditions.
package wire

import (
	"encoding/json"
)

// A Notice is a warning, or a reason why something is blocked.
type Notice struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Given returns the value of an optional field, or otherwise if the request left it out.
func Given[T any](field *T, otherwise T) T {
	if field == nil {
		return otherwise
	}
	return *field
}

// A Clearable is an optional field in which null means "clear it". Given is false if the request left the field out.
type Clearable[T any] struct {
	Value T
	Given bool
}

// UnmarshalJSON implements json.Unmarshaler. It is called for null too, but not for a field that is left out.
func (c *Clearable[T]) UnmarshalJSON(data []byte) error {
	c.Given = true
	return json.Unmarshal(data, &c.Value)
}
