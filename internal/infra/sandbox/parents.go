//go:build linux

package sandbox

import (
	"archive/tar"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// A stack is unpacked layers, highest first.
type stack []*os.Root

// find returns what an overlay shows at name, or nil, and the layers that it comes from. A folder can come
// from several. The stack must hold the layers that name's parent comes from.
func (s stack) find(name string) (shown fs.FileInfo, from stack) {
	for i, layer := range s {
		info, err := layer.Lstat(name)
		if err != nil {
			continue
		}
		if info.Mode()&fs.ModeCharDevice != 0 || shown != nil && !info.IsDir() {
			break
		}
		if from = append(from, layer); shown == nil {
			shown = info
		}
		if !info.IsDir() || i < len(s)-1 && hidesBelow(layer, name) {
			break
		}
	}
	return shown, from
}

func hidesBelow(layer *os.Root, name string) bool {
	folder, err := layer.Open(name)
	if err != nil {
		return false
	}
	defer folder.Close()
	return isOpaque(int(folder.Fd()))
}

// A parent is an open folder of the layer that is being unpacked.
type parent struct {
	*os.File
	// asked is the folder's name in the archive, and name is the same with links resolved.
	asked, name string
	// below are the lower layers that show through it.
	below stack
}

// enter makes dir the parent. It follows links as a machine would, those of lower layers too, so none leads out.
func (u *unpacker) enter(dir string) error {
	if dir == u.parent.asked {
		return nil
	}
	at, from, links := ".", u.layers, 0
	for rest := strings.Split(dir, "/"); len(rest) > 0; {
		step, name := rest[0], path.Join(at, rest[0])
		if rest = rest[1:]; step == ".." {
			at, from, rest = ".", u.layers, append(strings.Split(path.Dir(at), "/"), rest...)
			continue
		} else if name == at {
			continue
		}
		shown, next := from.find(name)
		if shown != nil && shown.Mode().Type() == fs.ModeSymlink {
			target, err := next[0].Readlink(name)
			if err != nil {
				return err
			}
			if links++; links > maxLinks {
				return unix.ELOOP
			}
			if rest = append(strings.Split(target, "/"), rest...); path.IsAbs(target) {
				at, from = ".", u.layers
			}
			continue
		}
		if shown == nil || next[0] != u.root {
			if err := u.open(at, from); err != nil {
				return err
			}
			if err := u.makeImpliedFolder(name, shown, next); err != nil {
				return err
			}
			_, next = from.find(name)
		} else if !shown.IsDir() {
			return unix.ENOTDIR
		}
		at, from = name, next
	}
	err := u.open(at, from)
	u.parent.asked = dir
	return err
}

func (u *unpacker) open(name string, from stack) error {
	_ = u.parent.Close()
	folder, err := u.root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err == nil {
		u.parent = parent{File: folder, name: name, below: from[1:]}
	}
	return err
}

// makeImpliedFolder makes a folder that the archive has no entry for. An overlay shows the mode and owner of
// the highest folder, so the new one copies them from the folder that it covers.
func (u *unpacker) makeImpliedFolder(name string, covered fs.FileInfo, from stack) error {
	header := &tar.Header{Name: name, Mode: 0o755}
	if covered != nil && covered.IsDir() {
		folder, err := from[0].Open(name)
		if err != nil {
			return err
		}
		defer folder.Close()
		header = headerOf(name, covered, u.shift)
		header.PAXRecords = readAttributes(int(folder.Fd()))
	}
	header.Typeflag = tar.TypeDir
	if err := u.left.charge(header); err != nil {
		return err
	}
	return u.place(path.Base(name), header, nil)
}
