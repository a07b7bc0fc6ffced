package folderstore

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strconv"
)

// A journal is lines of "<CRC-32 in 8 hex digits> <JSON>". The first is a header.
// Among the records, "+" starts the copy of a file, and "=" says that the copies so far are no longer needed.
// The header names the format that the journal began in. Format 1 lacked only the copies, so both are read alike.

const (
	formatVersion = 2
	sumDigits     = 8

	copyMark, flushedMark = "+", "="
)

type header struct {
	Format  int    `json:"journal"`
	Session string `json:"session"`
}

func appendLine(buffer, payload []byte) []byte {
	buffer = fmt.Appendf(buffer, "%08x ", crc32.ChecksumIEEE(payload))
	return append(append(buffer, payload...), '\n')
}

// payloadOf reports false for a line that is incomplete or fails its checksum.
func payloadOf(line []byte) ([]byte, bool) {
	if len(line) < sumDigits+2 || line[sumDigits] != ' ' || line[len(line)-1] != '\n' {
		return nil, false
	}
	// Git on Windows gives a checked-in journal CRLF line ends.
	payload := bytes.TrimSuffix(line[sumDigits+1:len(line)-1], []byte("\r"))
	sum, err := strconv.ParseUint(string(line[:sumDigits]), 16, 32)
	return payload, err == nil && uint32(sum) == crc32.ChecksumIEEE(payload)
}

// contents is the sound part of a journal.
type contents struct {
	header
	records [][]byte
	// copies are those that are still needed.
	copies [][]byte
	size   int64
}

// parse drops a torn tail, which is all that a crash can leave. A bad line with
// a good one after it is damage, and dropping that would lose stored work.
func parse(data []byte) (contents, error) {
	var sound contents
	number, firstBad := 0, 0
	for line := range bytes.Lines(data) {
		number++
		payload, ok := payloadOf(line)
		switch {
		case !ok && firstBad == 0 && isUnwritten(line):
			return sound, nil
		case !ok && firstBad == 0:
			firstBad = number
		case !ok:
		case firstBad != 0:
			return contents{}, fmt.Errorf("line %d is damaged; restore the file from a backup, or cut it off before that line to keep the earlier steps", firstBad)
		case number == 1:
			var head header
			if err := json.Unmarshal(payload, &head); err != nil || head.Format < 1 {
				return contents{}, errors.New("it is not a session journal")
			}
			if head.Format > formatVersion {
				return contents{}, fmt.Errorf("it was written by a newer archmax (journal format %d); upgrade to open it", head.Format)
			}
			sound.header = head
		case string(payload) == flushedMark:
			sound.copies = nil
		case bytes.HasPrefix(payload, []byte(copyMark)):
			sound.copies = append(sound.copies, payload[len(copyMark):])
		default:
			sound.records = append(sound.records, payload)
		}
		if ok {
			sound.size += int64(len(line))
		}
	}
	return sound, nil
}

// readJournal reads a missing file as an empty one.
func readJournal(path, id string) (contents, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return contents{}, nil
	}
	if err != nil {
		return contents{}, err
	}
	sound, err := parse(data)
	if err != nil {
		return contents{}, fmt.Errorf("%s: %w", path, err)
	}
	if sound.size > 0 && sound.Session != id {
		return contents{}, fmt.Errorf("%s: %w: %q", path, errOtherSession, sound.Session)
	}
	return sound, nil
}

var errOtherSession = errors.New("the folder was renamed, or this file system ignores letter case; it belongs to another session")

// readID returns the id of a journal that has a record, reading no further.
func readID(path string) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	var start []byte
	for {
		line, readErr := reader.ReadBytes('\n')
		start = append(start, line...)
		if _, ok := payloadOf(line); !ok && readErr == nil {
			continue // only a good line further on tells damage from a torn tail
		}
		sound, err := parse(start)
		switch {
		case err != nil:
			return "", fmt.Errorf("%s: %w", path, err)
		case len(sound.records) > 0:
			return sound.Session, nil
		case errors.Is(readErr, io.EOF):
			return "", nil
		case readErr != nil:
			return "", readErr
		}
	}
}
