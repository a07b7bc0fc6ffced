package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/archmax/archmax/internal/base/folder"
)

// Version gives an object's ETag, or folder.Absent, and the time since it was written.
func (b *Bucket) Version(ctx context.Context, key string) (version string, age *time.Duration, err error) {
	info, err := b.client.StatObject(ctx, b.name, b.prefix+key, minio.StatObjectOptions{})
	switch err = explain(err); {
	case errors.Is(err, fs.ErrNotExist):
		return folder.Absent, nil, nil
	case err != nil:
		return "", nil, err
	}
	// The time is rounded down to a second, and an object must never pass for older than it is.
	return info.ETag, new(time.Since(info.LastModified.Add(time.Second))), nil
}

// PutIf stores an object and returns its version, or fails with folder.ErrChanged.
func (b *Bucket) PutIf(ctx context.Context, key, expected string, content io.Reader) (version string, err error) {
	err = b.change(ctx, key, expected, func(ctx context.Context) (err error) {
		version, err = b.put(ctx, key, content, -1)
		return err
	})
	return version, err
}

// DeleteIf deletes an object, or fails with folder.ErrChanged.
func (b *Bucket) DeleteIf(ctx context.Context, key, expected string) error {
	return b.change(ctx, key, expected, func(ctx context.Context) error {
		return b.client.RemoveObject(ctx, b.name, b.prefix+key, minio.RemoveObjectOptions{})
	})
}

func (b *Bucket) change(ctx context.Context, key, expected string, do func(context.Context) error) error {
	// A service that ignores conditions gets at least this check.
	version, _, err := b.Version(ctx, key)
	if err != nil {
		return err
	}
	if version != expected {
		return folder.ErrChanged
	}
	c := &condition{expected: expected}
	err = do(context.WithValue(ctx, conditionKey{}, c))
	switch {
	case err == nil || !c.failed:
		return err
	case c.unanswered:
		return ErrUnanswered
	}
	return folder.ErrChanged
}

// ErrUnanswered means that an answer was lost, and the next attempt found the object changed, perhaps by the first.
var ErrUnanswered = errors.New("the bucket's answer was lost, so the change may have been made")

// A condition goes with the requests of one change, which are sent one after the other.
type condition struct {
	expected                        string
	failed, unanswered, unsupported bool
}

type conditionKey struct{}

// conditional adds a context's condition to the request that makes the change. The
// client has no option for that on a delete. S3 does not need these headers signed.
type conditional struct{ next http.RoundTripper }

func (t conditional) RoundTrip(request *http.Request) (*http.Response, error) {
	c, _ := request.Context().Value(conditionKey{}).(*condition)
	if c == nil || c.unsupported || !makesChange(request) {
		return t.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	if c.expected == folder.Absent {
		request.Header.Set("If-None-Match", "*")
	} else {
		request.Header.Set("If-Match", `"`+c.expected+`"`)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		c.unanswered = true
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusPreconditionFailed, http.StatusConflict:
		c.failed = true
	case http.StatusNotFound:
		c.failed = c.expected != folder.Absent
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout:
		c.unanswered = true
	case http.StatusNotImplemented:
		// The client tries again after an error, and that request goes without the condition.
		c.unsupported = true
		_ = response.Body.Close()
		return nil, errors.New("the bucket has no conditional writes")
	}
	return response, nil
}

// makesChange passes over the requests that begin, fill or abort an upload in parts.
func makesChange(request *http.Request) bool {
	if request.URL.Query().Has("uploadId") {
		return request.Method == http.MethodPost
	}
	return request.Method == http.MethodPut || request.Method == http.MethodDelete
}
