package egress

import (
	"io"
	"net"
	"sync"
)

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// A plainConn is a connection without TLS. By itself net/http would make a new buffer to copy each request's body through.
type plainConn struct{ net.Conn }

// ReadFrom implements io.ReaderFrom.
func (c plainConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer[:])
}
