//go:build linux

package sandbox

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"time"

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

// bounds are what a layer may still hold.
type bounds struct{ bytes, entries, disk int64 }

var layerBounds = bounds{bytes: 16 << 30, entries: 1_000_000, disk: math.MaxInt64}

var errNoRoom = &Unavailable{"the host's disk has no room for the image; free some space"}

func (b *bounds) take(header *tar.Header) error {
	b.bytes, b.entries = b.bytes-max(header.Size, 0), b.entries-1
	b.disk -= max(header.Size, 4096)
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
	case bytes.Equal(magic, []byte("\x28\xb5\x2f\xfd")):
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

// unpack makes dir from a layer, in the form that an overlay reads.
func unpack(layer io.Reader, dir string, shift int, left bounds) error {
	plain, err := decompress(layer)
	if err != nil {
		return notATar(err)
	}
	defer plain.Close()
	if err := cmp.Or(os.Mkdir(dir, 0o755), os.Chmod(dir, 0o755), os.Chown(dir, shift, shift)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := unpacker{root: root, shift: shift, left: left, times: map[string]time.Time{}, buffer: make([]byte, 128<<10)}
	defer func() { _ = u.parent.Close() }()
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return notATar(err)
		}
		if err := u.left.take(header); err != nil {
			return err
		}
		if err := u.add(header, entries); errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EIO) {
			return fmt.Errorf("unpack a layer: %w", err)
		} else if err != nil {
			return invalid("the archive's entry %.200q cannot be unpacked: %v", header.Name, err)
		}
	}
	for name, modified := range u.times {
		_ = root.Chtimes(name, modified, modified) // a later entry may have replaced it
	}
	return nil
}

// An unpacker finds every folder through root, which no link leads out of, and follows no link after that.
type unpacker struct {
	root  *os.Root
	shift int
	left  bounds
	// parent is the last entry's folder, which the next one mostly shares.
	parent     *os.File
	parentName string
	// times are the folders', which are set once they are filled.
	times  map[string]time.Time
	buffer []byte
}

func (u *unpacker) add(header *tar.Header, content io.Reader) error {
	if slices.Contains(strings.Split(header.Name, "/"), "..") {
		return errors.New("it leads out of the archive")
	}
	name := inside(header.Name)
	if name == "." || header.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	if err := u.enter(path.Dir(name)); err != nil {
		return err
	}
	at, base := int(u.parent.Fd()), path.Base(name)
	if base == opaqueName {
		return unix.Fsetxattr(at, opaqueAttribute, []byte("y"), 0)
	}
	if hidden, ok := strings.CutPrefix(base, whiteoutPrefix); ok {
		return u.hide(at, hidden)
	}
	var existing unix.Stat_t
	found := unix.Fstatat(at, base, &existing, unix.AT_SYMLINK_NOFOLLOW) == nil
	if found && (header.Typeflag != tar.TypeDir || existing.Mode&unix.S_IFMT != unix.S_IFDIR) {
		if err := u.root.RemoveAll(name); err != nil {
			return err
		}
		found = false
	}
	var err error
	switch header.Typeflag {
	case tar.TypeDir:
		if u.times[name] = header.ModTime; !found {
			err = unix.Mkdirat(at, base, 0o700)
		}
		if err == nil && existing.Mode&unix.S_IFMT == unix.S_IFCHR { // it takes a whiteout's place
			err = u.hide(at, base)
		}
	case tar.TypeReg, tar.TypeGNUSparse:
		err = u.write(at, base, content)
	case tar.TypeSymlink:
		err = unix.Symlinkat(header.Linkname, at, base)
	case tar.TypeFifo:
		err = unix.Mknodat(at, base, unix.S_IFIFO, 0)
	case tar.TypeLink:
		return u.root.Link(inside(header.Linkname), name)
	default:
		return nil // a machine has its own /dev, and no other device
	}
	if err != nil {
		return err
	}
	return u.describe(at, base, header)
}

// hide applies a whiteout, which hides only what is in lower layers. So a folder of this layer stays, without their files.
func (u *unpacker) hide(at int, base string) error {
	if base == "." || base == ".." {
		return errors.New("it names no file")
	}
	if err := unix.Mknodat(at, base, unix.S_IFCHR, 0); !errors.Is(err, unix.EEXIST) {
		return err
	}
	folder, err := unix.Openat(at, base, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	defer unix.Close(folder)
	return unix.Fsetxattr(folder, opaqueAttribute, []byte("y"), 0)
}

// inside reads an absolute name as one within the layer.
func inside(name string) string { return path.Clean("./" + name) }

func (u *unpacker) enter(dir string) error {
	if dir == u.parentName {
		return nil
	}
	_ = u.parent.Close()
	err := u.makeFolder(dir)
	if err == nil {
		u.parent, err = u.root.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	}
	u.parentName = dir
	return err
}

// makeFolder makes the folders that an archive has no entries for.
func (u *unpacker) makeFolder(dir string) error {
	if _, err := u.root.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := cmp.Or(u.left.take(&tar.Header{Name: dir}), u.makeFolder(path.Dir(dir))); err != nil {
		return err
	}
	return cmp.Or(u.root.Mkdir(dir, 0o755), u.root.Chmod(dir, 0o755), u.root.Lchown(dir, u.shift, u.shift))
}

func (u *unpacker) write(at int, base string, content io.Reader) error {
	fd, err := unix.Openat(at, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), base)
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, u.buffer)
	return cmp.Or(err, file.Close())
}

func (u *unpacker) describe(at int, base string, header *tar.Header) error {
	// An owner that machines do not have becomes root.
	id := func(n int) int {
		if n < 0 || n >= idCount {
			return u.shift
		}
		return n + u.shift
	}
	err := unix.Fchownat(at, base, id(header.Uid), id(header.Gid), unix.AT_SYMLINK_NOFOLLOW)
	if err == nil && header.Typeflag != tar.TypeSymlink {
		err = unix.Fchmodat(at, base, uint32(header.Mode&0o7777), 0)
	}
	modified := unix.NsecToTimespec(header.ModTime.UnixNano())
	return cmp.Or(err, unix.UtimesNanoAt(at, base, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW))
}
