package wire

import (
	"io"
)

// A Download is a file to stream, and then to close.
type Download struct {
	io.ReadSeekCloser
	// Hash is empty if it is not known.
	Hash string
}

// A Upload is content to stream. Size is -1 if it is not known.
type Upload struct {
	Content io.Reader
	Size    int64
	Condition
}
