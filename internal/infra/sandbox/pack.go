//go:build linux

package sandbox

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"
)

// pack writes a stopped machine's own folder as a gzipped layer.
func pack(layer io.Writer, dir string, shift int, left bounds) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	zipped, _ := gzip.NewWriterLevel(layer, gzip.BestSpeed)
	p := packer{out: tar.NewWriter(zipped), shift: shift, left: left, linked: map[uint64]string{}}
	if err := p.folder(root, ".", nil); err != nil {
		return err
	}
	return errors.Join(p.out.Close(), zipped.Close())
}

type packer struct {
	out   *tar.Writer
	shift int
	left  bounds
	// linked holds the first name of each file that has several.
	linked map[uint64]string
}

func (p *packer) header(header *tar.Header) error {
	if err := p.left.charge(header); err != nil {
		return err
	}
	return p.out.WriteHeader(header)
}

// folder writes a folder's header, which the root has none of, and all that is in it.
func (p *packer) folder(dir *os.Root, name string, header *tar.Header) error {
	listing, err := dir.Open(".")
	if err != nil {
		return err
	}
	opaque, attributes := isOpaque(int(listing.Fd())), readAttributes(int(listing.Fd()))
	names, err := listing.Readdirnames(0)
	if err := errors.Join(err, listing.Close()); err != nil {
		return err
	}
	if header != nil {
		header.PAXRecords = attributes
		if err := p.header(header); err != nil {
			return err
		}
	}
	if opaque {
		if err := p.header(&tar.Header{Name: path.Join(name, opaqueName)}); err != nil {
			return err
		}
	}
	slices.Sort(names)
	for _, base := range names {
		if err := p.entry(dir, base, path.Join(name, base)); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) entry(dir *os.Root, base, name string) error {
	info, err := dir.Lstat(base)
	if err != nil {
		return err
	}
	stat, header := info.Sys().(*syscall.Stat_t), headerOf(name, info, p.shift)
	switch kind := info.Mode().Type(); {
	case strings.HasPrefix(base, whiteoutPrefix):
		return nil // the format would read it as a deletion
	case kind&fs.ModeCharDevice != 0:
		return p.header(&tar.Header{Name: path.Join(path.Dir(name), whiteoutPrefix+base)})
	case kind == fs.ModeDir:
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
		below, err := dir.OpenRoot(base)
		if err != nil {
			return err
		}
		defer below.Close()
		return p.folder(below, name, header)
	case kind == fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = dir.Readlink(base); err != nil {
			return err
		}
	case kind == fs.ModeNamedPipe:
		header.Typeflag = tar.TypeFifo
	case kind != 0:
		return nil // a socket means nothing without its process
	case p.linked[stat.Ino] != "":
		header.Typeflag, header.Linkname = tar.TypeLink, p.linked[stat.Ino]
	default:
		if stat.Nlink > 1 {
			p.linked[stat.Ino] = name
		}
		header.Size = info.Size()
		return p.file(dir, base, header)
	}
	return p.header(header)
}

func (p *packer) file(dir *os.Root, base string, header *tar.Header) error {
	file, err := dir.Open(base)
	if err != nil {
		return err
	}
	defer file.Close()
	header.PAXRecords = readAttributes(int(file.Fd()))
	if err = p.header(header); err == nil {
		_, err = io.Copy(p.out, file)
	}
	return err
}
