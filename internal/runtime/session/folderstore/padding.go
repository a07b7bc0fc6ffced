package folderstore

import "bytes"

// Syncing a file that has grown must also store its new size, which is one more write to wait for. So a journal that is
// synced often is padded ahead of its end, and the next lines overwrite the padding. A release cuts off the rest.
const (
	// padByte is in no JSON text. It is not zero, because zeros are what a damaged disk returns.
	padByte = 0x1a
	// syncsBeforePadding spares a short turn the padding.
	syncsBeforePadding = 3
	paddingBytes       = 64 << 10
	leastPaddingBytes  = 4 << 10
)

// pad renews the padding if it is running out. The caller syncs next.
func (j *journal) pad() {
	if j.syncs++; j.syncs <= syncsBeforePadding || j.padded >= j.size+leastPaddingBytes {
		return
	}
	end := max(j.size, j.padded)
	j.padded = end + paddingBytes
	_, _ = j.file.WriteAt(bytes.Repeat([]byte{padByte}, paddingBytes), end) // without it, syncs are only slower
}

// isUnwritten reports whether a bad line is padding that was never overwritten in full. After a power cut, later
// lines may have reached the disk before it. None of them was synced, since a sync would have stored this line too.
func isUnwritten(line []byte) bool {
	const run = 8 // so that a flipped bit is not taken for padding
	return line[0] == padByte || bytes.Contains(line, bytes.Repeat([]byte{padByte}, run))
}
