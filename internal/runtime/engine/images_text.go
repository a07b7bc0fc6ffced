package engine

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/runtime/workspace"
)

const (
	// maxResultPictures is how many pictures of one tool result are saved and shown.
	maxResultPictures = 20
	// shortestPicture is the length in base64 of the smallest GIF.
	shortestPicture = 44
)

// liftPictures takes the pictures out of a tool's result, where they stand in base64, with or without "data:image/png;base64,"
// before them. A model cannot read that, and would pay for every character. Each is saved, named in its place, and shown if pictures are on.
func (r *run) liftPictures(res *result) {
	var lifted strings.Builder
	labels, copied := map[string]string{}, 0
	for start, end := 0, 0; start < len(res.text); start = end + 1 {
		if end = base64End(res.text, start); end-start < shortestPicture {
			continue
		}
		picture := decodePicture(res.text[start:end])
		if picture == nil {
			continue
		}
		label, known := labels[string(picture)]
		if !known {
			label = r.savePicture(res, picture, len(labels))
			labels[string(picture)] = label
		}
		lifted.WriteString(withoutDataPrefix(res.text[copied:start]) + label)
		copied = end
	}
	if copied > 0 {
		res.text = lifted.String() + res.text[copied:]
	}
}

func (r *run) savePicture(res *result, picture []byte, earlier int) (label string) {
	if earlier >= maxResultPictures {
		return fmt.Sprintf("[image, left out: the limit is %d in one result]", maxResultPictures)
	}
	path, err := r.tree.SavePicture(picture)
	if err != nil {
		return fmt.Sprintf("[image, not saved: %v]", err)
	}
	if r.engine.config.Images != nil {
		res.images = append(res.images, path)
	}
	return fmt.Sprintf("[image, saved as %s]", path)
}

// base64End returns where the base64 that begins at start ends. It may have the escapes of JSON and the line breaks of MIME.
func base64End(text string, start int) int {
	const mimeLine = 76
	at, column := start, 0
	for at < len(text) {
		switch char := text[at]; {
		case 'a' <= char && char <= 'z', 'A' <= char && char <= 'Z', '0' <= char && char <= '9', char == '+', char == '/':
			at, column = at+1, column+1
		case strings.HasPrefix(text[at:], `\/`):
			at, column = at+2, column+1
		case column == mimeLine && lineBreak(text[at:]) > 0:
			at, column = at+lineBreak(text[at:]), 0
		default:
			if at-start < shortestPicture {
				return at
			}
			return len(text) - len(strings.TrimLeft(text[at:], "="))
		}
	}
	return at
}

var lineBreaks = []string{"\r\n", "\n", `\r\n`, `\n`}

// lineBreak returns the length of the one that text begins with, or 0.
func lineBreak(text string) int {
	for _, written := range lineBreaks {
		if strings.HasPrefix(text, written) {
			return len(written)
		}
	}
	return 0
}

// decodePicture returns nil for anything but a picture.
func decodePicture(encoded string) []byte {
	const signatureChars = 20
	signature, _ := base64.RawStdEncoding.DecodeString(strings.ReplaceAll(encoded[:shortestPicture], `\`, "")[:signatureChars])
	if !workspace.IsPicture(signature) {
		return nil
	}
	picture, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer(`\/`, "/", `\r`, "", `\n`, "", "=", "").Replace(encoded))
	if err != nil {
		return nil
	}
	return picture
}

func withoutDataPrefix(before string) string {
	const longest = len(`data:application\/octet-stream;base64,`)
	if at := strings.LastIndex(before, "data:"); at >= 0 && len(before)-at <= longest && strings.HasSuffix(before, ";base64,") {
		return before[:at]
	}
	return before
}
