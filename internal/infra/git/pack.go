package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"io"

	"github.com/go-git/go-git/v6/plumbing/format/packfile"
	packutil "github.com/go-git/go-git/v6/plumbing/format/packfile/util"
	gitbinary "github.com/go-git/go-git/v6/utils/binary"
)

// The limits of a pack. go-git's parser has none, which is why we read our own.
const (
	MaxPackBytes   = 128 << 20 // both as sent and unpacked
	MaxPackObjects = 100_000
)

const (
	offsetDelta = 6
	hashDelta   = 7

	errMalformedPack = FormatError("the pack is damaged; push again")
	errPackTooLarge  = FormatError("the push passes the limit of 128 MiB unpacked or of 100,000 objects; push fewer commits at a time, and keep large files in Storage")
)

type packHeader struct {
	Magic          [4]byte
	Version, Count uint32
}

var packMagic = [4]byte{'P', 'A', 'C', 'K'}

// ReadPack returns a pack's objects. A delta's base must come before it, as git
// sends it, or be stored.
func ReadPack(pack []byte, stored Source) ([]Object, error) {
	end := max(0, len(pack)-sha1.Size)
	p := unpacker{in: bytes.NewReader(pack[:end]), stored: stored, room: MaxPackBytes, byOffset: map[int64]Object{}, byHash: map[Hash]Object{}}
	var header packHeader
	sum := sha1.Sum(pack[:end])
	switch err := binary.Read(p.in, binary.BigEndian, &header); {
	case err != nil || header.Magic != packMagic || header.Version != 2 || !bytes.Equal(sum[:], pack[end:]):
		return nil, errMalformedPack
	case header.Count > MaxPackObjects:
		return nil, errPackTooLarge
	}
	var objects []Object
	for range header.Count {
		offset := p.in.Size() - int64(p.in.Len())
		o, err := p.next(offset)
		if err != nil {
			return nil, err
		}
		p.byOffset[offset], p.byHash[o.Hash()], objects = o, o, append(objects, o)
	}
	return objects, nil
}

type unpacker struct {
	in       *bytes.Reader
	stored   Source
	room     uint64
	byOffset map[int64]Object
	byHash   map[Hash]Object
}

func (p *unpacker) next(offset int64) (Object, error) {
	first, _ := p.in.ReadByte() // at the end it is 0, which is no kind
	size, err := packutil.VariableLengthSize(first, p.in)
	if err != nil {
		return Object{}, errMalformedPack
	}
	kind := Kind(packutil.ObjectType(first))
	if kind >= CommitKind && kind <= TagKind {
		data, err := p.inflate(size)
		return Object{kind, data}, err
	}
	base, err := p.base(kind, offset)
	if err != nil {
		return Object{}, err
	}
	delta, err := p.inflate(size)
	if err != nil {
		return Object{}, err
	}
	_, rest, _ := packutil.DecodeLEB128(delta) // PatchDelta reports a bad header
	patchedSize, _, _ := packutil.DecodeLEB128(rest)
	if err := p.spend(uint64(patchedSize)); err != nil {
		return Object{}, err
	}
	if base.Data, err = packfile.PatchDelta(base.Data, delta); err != nil {
		return Object{}, errMalformedPack
	}
	return base, nil
}

func (p *unpacker) base(kind Kind, offset int64) (Object, error) {
	switch kind {
	case offsetDelta:
		back, err := gitbinary.ReadVariableWidthInt(p.in)
		if base, found := p.byOffset[offset-back]; found && err == nil {
			return base, nil
		}
	case hashDelta:
		var h Hash
		if _, err := io.ReadFull(p.in, h[:]); err != nil {
			break
		}
		if base, found := p.byHash[h]; found {
			return base, nil
		}
		base, err := p.stored.Load(h)
		if err != nil {
			return base, err
		}
		p.byHash[h] = base
		return base, p.spend(uint64(len(base.Data)))
	}
	return Object{}, errMalformedPack
}

func (p *unpacker) spend(size uint64) error {
	if size > p.room {
		return errPackTooLarge
	}
	p.room -= size
	return nil
}

func (p *unpacker) inflate(size uint64) ([]byte, error) {
	if err := p.spend(size); err != nil {
		return nil, err
	}
	inflater, err := zlib.NewReader(p.in)
	if err != nil {
		return nil, errMalformedPack
	}
	data, err := io.ReadAll(io.LimitReader(inflater, int64(size)+1))
	if err != nil || uint64(len(data)) != size {
		return nil, errMalformedPack
	}
	return data, nil
}

// writePack holds one object in memory at a time.
func (r *Repo) writePack(w io.Writer, hashes []Hash) error {
	sum := sha1.New()
	out := bufio.NewWriterSize(io.MultiWriter(w, sum), 32<<10) // keeps its first error for Flush
	_ = binary.Write(out, binary.BigEndian, packHeader{packMagic, 2, uint32(len(hashes))})
	deflater, _ := zlib.NewWriterLevel(out, zlib.BestSpeed)
	for _, h := range hashes {
		o, err := r.Load(h)
		if err != nil {
			return err
		}
		header := []byte{byte(o.Kind)<<4 | byte(len(o.Data)&15)}
		if high := uint64(len(o.Data) >> 4); high > 0 {
			header = binary.AppendUvarint([]byte{header[0] | 0x80}, high)
		}
		_, _ = out.Write(header)
		deflater.Reset(out)
		_, _ = deflater.Write(o.Data)
		if err := deflater.Close(); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := w.Write(sum.Sum(nil))
	return err
}
