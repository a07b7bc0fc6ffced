package wire

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
)

// A Download is an open file to send to a client. Whoever receives it must close it.
type Download struct {
	io.ReadSeekCloser
	// Hash is empty if it is not known.
	Hash string
}

// An Upload is a file that a client is sending. Size is -1 if it is not known.
type Upload struct {
	Content io.Reader
	Size    int64
	Condition
}

// A Condition holds the values of the headers If-Match and If-None-Match. The zero Condition always holds.
type Condition struct {
	IfMatch     string `json:"ifMatch,omitempty" doc:"The hash that the file must still have."`
	IfNoneMatch string `json:"ifNoneMatch,omitempty" doc:"* if the file must not exist."`
}

// Check fails if a file's present hash does not meet the condition. hash is empty if there is no such file, and path
// names the file in the error.
func (c Condition) Check(path, hash string) error {
	matches := func(header string) bool {
		return hash != "" && slices.ContainsFunc(strings.Split(header, ","), func(tag string) bool {
			// A proxy that compresses makes a tag weak, but it still names the content.
			tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
			return tag == "*" || tag == hash
		})
	}
	if c.IfMatch != "" && !matches(c.IfMatch) || matches(c.IfNoneMatch) {
		return problem.New(http.StatusPreconditionFailed, "file.changed", "Someone has changed %s since you read it. Read it again, and redo your change.", path)
	}
	return nil
}
