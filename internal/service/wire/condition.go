package wire

import (
	"net/http"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
)

// A Condition holds the values of If-Match and If-None-Match. An empty one is no condition.
type Condition struct {
	IfMatch     string `json:"ifMatch,omitempty" doc:"The hash that the file must still have."`
	IfNoneMatch string `json:"ifNoneMatch,omitempty" doc:"* if the file must not exist."`
}

// Check takes the file's hash, which is empty if there is no file.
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
