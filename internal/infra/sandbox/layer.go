//go:build linux

package sandbox

import (
	"archive/tar"
	"bufio"
	"bytes"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"
)

// A layer is stored as OCI has it: a tar, in which these names mark what was deleted.
const (
	whiteoutPrefix = ".wh."
	opaqueName     = ".wh..wh..opq"
	// opaqueAttribute is the overlay's own mark on a folder that hides those below it.
	opaqueAttribute = "user.overlay.opaque"
)

// bounds counts how much more a layer may hold.
type bounds struct{ bytes, entries, disk int64 }

var layerBounds = bounds{bytes: 16 << 30, entries: 1_000_000, disk: math.MaxInt64}

var errNoRoom = &Unavailable{"the host's disk has no room for the image; free some space"}

func (b *bounds) charge(header *tar.Header) error {
	b.bytes, b.entries = b.bytes-max(header.Size, 0), b.entries-1
	b.disk -= max(header.Size, 4096)
	for _, value := range header.PAXRecords {
		b.disk -= int64(len(value))
	}
	switch {
	case b.bytes < 0 || b.entries < 0:
		return invalid("the layer is too large at %.200q; the limits are %s and %s files", header.Name, humanize.IBytes(uint64(layerBounds.bytes)), humanize.Comma(layerBounds.entries))
	case b.disk < 0:
		return errNoRoom
	case len(header.Name) >= unix.PathMax || strings.Count(header.Name, "/") > 128:
		return invalid("the path %.200q is over 4,095 bytes long or 128 folders deep", header.Name)
	}
	return nil
}

// decompress undoes gzip or zstd, and passes anything else on.
func decompress(r io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	switch magic, _ := buffered.Peek(4); {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(buffered)
	case bytes.Equal(magic, []byte("\x28\xb5\x2f\xfd")),
		bytes.HasSuffix(magic, []byte("\x2a\x4d\x18")) && magic[0]>>4 == 5: // a skippable frame, with which pzstd begins
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(buffered), nil
}

func notATar(err error) error {
	return invalid("this is not a whole tar archive, plain or compressed with gzip or zstd: %v", err)
}
