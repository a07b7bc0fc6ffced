//go:build linux

package sandbox

import (
	"archive/tar"
	"encoding/binary"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// attributeRecord begins the name of a tar's record of an extended attribute.
	attributeRecord     = "SCHILY.xattr."
	capabilityAttribute = "security.capability"
	// maxAttributes is Linux's limit for one value and for a file's names. A layer keeps that much of a file's attributes.
	maxAttributes = 64 << 10
)

// portable reports whether a layer may carry an attribute. Other attributes control the
// overlay, belong to the host, or have names that a tar cannot hold.
func portable(name string) bool {
	return name == capabilityAttribute || strings.HasPrefix(name, "user.") && !strings.HasPrefix(name, "user.overlay.") && !strings.Contains(name, "=")
}

// headerOf returns a file's mode, time and owner as a machine sees them.
func headerOf(name string, info fs.FileInfo, shift int) *tar.Header {
	stat := info.Sys().(*syscall.Stat_t)
	return &tar.Header{
		Name: name, Mode: int64(stat.Mode & 0o7777), ModTime: info.ModTime().Truncate(time.Second),
		Uid: max(int(stat.Uid)-shift, 0), Gid: max(int(stat.Gid)-shift, 0),
	}
}

// readAttributes returns an open file's portable attributes, as a tar's records.
func readAttributes(fd int) map[string]string {
	if size, _ := unix.Flistxattr(fd, nil); size <= 0 {
		return nil
	}
	records, buffer, room := map[string]string{}, make([]byte, maxAttributes), maxAttributes
	size, _ := unix.Flistxattr(fd, buffer)
	for name := range strings.SplitSeq(string(buffer[:max(size, 0)]), "\x00") {
		size, err := unix.Fgetxattr(fd, name, buffer)
		if err != nil || !portable(name) || size > room {
			continue
		}
		value := buffer[:size]
		if room -= size; name == capabilityAttribute {
			value = fileCapability(value, 0)
		}
		records[attributeRecord+name] = string(value)
	}
	return records
}

// writeAttributes replaces an open file's portable attributes. One that the disk cannot hold is left out.
func writeAttributes(fd int, records map[string]string, shift int) {
	for record := range readAttributes(fd) {
		_ = unix.Fremovexattr(fd, strings.TrimPrefix(record, attributeRecord))
	}
	for record, text := range records {
		name, ok := strings.CutPrefix(record, attributeRecord)
		value := []byte(text)
		if name == capabilityAttribute {
			value = fileCapability(value, shift)
		}
		if ok && portable(name) && (name != capabilityAttribute || value != nil) {
			_ = unix.Fsetxattr(fd, name, value, 0)
		}
	}
}

// fileCapability rewrites a file's capabilities so that they apply only where the user with
// this id is root. It drops those that a machine lacks, since Linux will not run a program
// that is denied one. It returns nil if none is left.
func fileCapability(value []byte, root int) []byte {
	const effective, anyRoot, oneRoot = 1, 0x02000000, 0x03000000
	if len(value) < 12 {
		return nil
	}
	var had uint32
	for _, number := range capabilities {
		had |= 1 << number
	}
	word := func(n int) uint32 { return binary.LittleEndian.Uint32(value[4*n:]) }
	// The flags; the permitted and the inheritable sets; their upper halves.
	words := []uint32{anyRoot | word(0)&effective, word(1) & had, word(2) & had, 0, 0}
	if words[1]|words[2] == 0 {
		return nil
	}
	if root != 0 {
		words[0] = oneRoot | word(0)&effective
		words = append(words, uint32(root))
	}
	value, _ = binary.Append(nil, binary.LittleEndian, words)
	return value
}

func isOpaque(fd int) bool {
	mark := make([]byte, 1)
	_, _ = unix.Fgetxattr(fd, opaqueAttribute, mark)
	return mark[0] == 'y'
}
