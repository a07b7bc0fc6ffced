//go:build linux

package sandbox

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// unpack makes dir from a layer, in the form that an overlay reads when it lies on the folders below, lowest first.
func unpack(layer io.Reader, dir string, below []string, shift int, left bounds) error {
	plain, err := decompress(layer)
	if err != nil {
		return notATar(err)
	}
	defer plain.Close()
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	if err := os.Chown(dir, shift, shift); err != nil {
		return err
	}
	u := unpacker{shift: shift, left: left, times: map[string]time.Time{}, buffer: make([]byte, 128<<10)}
	for _, folder := range slices.Backward(append(slices.Clone(below), dir)) {
		root, err := os.OpenRoot(folder)
		if err != nil {
			return err
		}
		defer root.Close()
		u.layers = append(u.layers, root)
	}
	u.root = u.layers[0]
	defer func() { _ = u.parent.Close() }()
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return notATar(err)
		}
		if err := u.left.charge(header); err != nil {
			return err
		}
		if err := u.add(header, entries); errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EIO) {
			return fmt.Errorf("unpack a layer: %w", err)
		} else if err != nil {
			return invalid("the archive's entry %.200q cannot be unpacked: %v", header.Name, err)
		}
	}
	for name, modified := range u.times {
		_ = u.root.Chtimes(name, modified, modified) // a later entry may have replaced it
	}
	return nil
}

// An unpacker finds every folder through root, which no link leads out of, and follows no link after that.
type unpacker struct {
	root *os.Root
	// layers are root and those below it.
	layers stack
	shift  int
	left   bounds
	// parent is the last entry's folder, which the next one mostly shares.
	parent parent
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
	if header.Typeflag == tar.TypeLink {
		target := inside(header.Linkname)
		if err := u.enter(path.Dir(target)); err != nil {
			return err
		}
		header.Linkname = path.Join(u.parent.name, path.Base(target))
	}
	if err := u.enter(path.Dir(name)); err != nil {
		return err
	}
	base := path.Base(name)
	if base == opaqueName {
		return u.hideAll()
	}
	if hidden, ok := strings.CutPrefix(base, whiteoutPrefix); ok {
		return u.hide(hidden)
	}
	return u.place(base, header, content)
}

// place makes an entry in the parent.
func (u *unpacker) place(base string, header *tar.Header, content io.Reader) error {
	at, name := int(u.parent.Fd()), path.Join(u.parent.name, base)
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
			err = u.hide(base)
		}
	case tar.TypeReg, tar.TypeGNUSparse:
		err = u.write(at, base, content)
	case tar.TypeSymlink:
		err = unix.Symlinkat(header.Linkname, at, base)
	case tar.TypeFifo:
		err = unix.Mknodat(at, base, unix.S_IFIFO, 0)
	case tar.TypeLink:
		return u.root.Link(header.Linkname, name)
	default:
		return nil // a machine has its own /dev, and no other device
	}
	if err != nil {
		return err
	}
	return u.setMetadata(at, base, header)
}

// hide applies a whiteout, which deletes a name from the lower layers only. If this layer has a
// folder of that name, the folder stays, but without the lower layers' files.
func (u *unpacker) hide(base string) error {
	if base == "" || base == "." || base == ".." {
		return errors.New("it names no file")
	}
	// In a folder that only this layer has, an overlay would list the whiteout itself.
	if shown, _ := u.parent.below.find(path.Join(u.parent.name, base)); shown == nil {
		return nil
	}
	at := int(u.parent.Fd())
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

// hideAll applies an opaque whiteout. An overlay ignores that mark on a layer's root, so there each name is hidden.
func (u *unpacker) hideAll() error {
	if u.parent.name != "." {
		u.parent.below = nil
		return unix.Fsetxattr(int(u.parent.Fd()), opaqueAttribute, []byte("y"), 0)
	}
	for _, layer := range u.parent.below {
		entries, err := fs.ReadDir(layer.FS(), ".")
		for i := 0; i < len(entries) && err == nil; i++ {
			err = u.hide(entries[i].Name())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inside turns an absolute name into one within the layer.
func inside(name string) string { return path.Clean("./" + name) }

func (u *unpacker) write(at int, base string, content io.Reader) error {
	fd, err := unix.Openat(at, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), base)
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, u.buffer)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return err
}

func (u *unpacker) setMetadata(at int, base string, header *tar.Header) error {
	// An owner that machines do not have becomes root.
	id := func(n int) int {
		if n < 0 || n >= idCount {
			return u.shift
		}
		return n + u.shift
	}
	err := unix.Fchownat(at, base, id(header.Uid), id(header.Gid), unix.AT_SYMLINK_NOFOLLOW)
	// A change of owner takes a file's capabilities away, so attributes follow it.
	if err == nil && (header.Typeflag == tar.TypeDir || header.FileInfo().Mode().IsRegular() && len(header.PAXRecords) > 0) {
		var fd int
		if fd, err = unix.Openat(at, base, unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
			writeAttributes(fd, header.PAXRecords, u.shift)
			err = unix.Close(fd)
		}
	}
	if err == nil && header.Typeflag != tar.TypeSymlink {
		err = unix.Fchmodat(at, base, uint32(header.Mode&0o7777), 0)
	}
	if err != nil {
		return err
	}
	modified := unix.NsecToTimespec(header.ModTime.UnixNano())
	return unix.UtimesNanoAt(at, base, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW)
}
