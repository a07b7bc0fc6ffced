package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
)

func (c *call) sendFile(file download) error {
	defer file.Close()
	header := c.w.Header()
	if file.Hash != "" {
		c.tag(file.Hash)
	}
	header.Set("Cache-Control", "private, no-cache")
	header.Set("Content-Type", cmp.Or(file.contentType, "application/octet-stream"))
	held := &heldRefusal{ResponseWriter: c.w}
	http.ServeContent(held, c.r, "", time.Time{}, file)
	if held.status == 0 {
		return nil
	}
	header.Set("Cache-Control", "no-store")
	switch held.status {
	case http.StatusPreconditionFailed:
		return problem.New(held.status, "file.changed", "The file is not the one that If-Match names. Read it again from its start.")
	case http.StatusRequestedRangeNotSatisfiable:
		return problem.New(held.status, "range.invalid", "The Range is malformed, or begins past the file's end. Write it like bytes=0-1023.")
	}
	return errors.New(strings.TrimSpace(held.text.String()))
}

// A heldRefusal keeps back an error of http.ServeContent, which is plain text, so that it can be told as a problem.
type heldRefusal struct {
	http.ResponseWriter
	status int
	text   strings.Builder
}

func (h *heldRefusal) WriteHeader(status int) {
	if status < http.StatusBadRequest {
		h.ResponseWriter.WriteHeader(status)
	} else {
		h.status = status
	}
}

func (h *heldRefusal) Write(data []byte) (int, error) {
	if h.status != 0 {
		return h.text.Write(data)
	}
	return h.ResponseWriter.Write(data)
}
