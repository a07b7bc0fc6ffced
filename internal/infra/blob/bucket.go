package blob

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/archmax/archmax/internal/infra/flatfs"
)

const (
	// partSize is what an upload holds in memory.
	partSize    = 8 << 20
	smallObject = 1 << 20
)

// A Bucket is a Store in S3, below a prefix.
type Bucket struct {
	client       *minio.Client
	name, prefix string
}

var _ Store = (*Bucket)(nil)

// A BucketAddress says where a Bucket is.
type BucketAddress struct {
	Endpoint, Region, Name, Prefix string
	// Without a KeyID, the keys come from the AWS_* variables or from the machine's role.
	KeyID, Secret string
	Transport     http.RoundTripper
	// OneHost keeps every request at the endpoint's own host. It needs a KeyID and a Transport.
	OneHost bool
}

// ParseBucket reads s3://bucket/prefix?endpoint=URL&region=NAME.
func ParseBucket(text string) (BucketAddress, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "s3" || u.Host == "" || u.User != nil {
		return BucketAddress{}, errors.New("give the blobs as s3://bucket/prefix?endpoint=https://host&region=name, " +
			"and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	query := u.Query()
	for key := range query {
		if key != "endpoint" && key != "region" {
			return BucketAddress{}, fmt.Errorf("the blobs' URL takes endpoint and region, and not %q", key)
		}
	}
	return BucketAddress{Endpoint: cmp.Or(query.Get("endpoint"), "https://s3.amazonaws.com"), Region: query.Get("region"), Name: u.Host, Prefix: u.Path}, nil
}

// OpenBucket calls nothing yet.
func OpenBucket(at BucketAddress) (*Bucket, error) {
	client, err := at.newClient()
	if err != nil {
		return nil, err
	}
	return &Bucket{client: client, name: at.Name, prefix: strings.TrimLeft(strings.Trim(at.Prefix, "/")+"/", "/")}, nil
}

// Check reports a bucket that is missing or closed to us.
func (b *Bucket) Check(ctx context.Context) error {
	exists, err := b.client.BucketExists(ctx, b.name)
	if err == nil && !exists {
		err = errors.New("it does not exist; create it first")
	}
	if err != nil {
		return fmt.Errorf("bucket %s: %w", b.name, err)
	}
	return nil
}

// Put implements Store.
func (b *Bucket) Put(ctx context.Context, key string, content io.Reader, size int64) error {
	_, err := b.put(ctx, key, content, size)
	return err
}

func (b *Bucket) put(ctx context.Context, key string, content io.Reader, size int64) (etag string, err error) {
	// Reading ahead lets a small object go in one request, which can be retried.
	head, err := io.ReadAll(io.LimitReader(content, smallObject))
	if err != nil {
		return "", err
	}
	if len(head) < smallObject {
		content, size = bytes.NewReader(head), int64(len(head))
	} else {
		content = io.MultiReader(bytes.NewReader(head), content)
	}
	// A bucket with Object Lock takes nothing without a checksum. To Google the client sends no parts, so a stream can have none.
	summed := size >= 0 || !s3utils.IsGoogleEndpoint(*b.client.EndpointURL())
	stored, err := b.client.PutObject(ctx, b.name, b.prefix+key, content, size, minio.PutObjectOptions{PartSize: partSize, NumThreads: 1, SendContentMd5: summed})
	return stored.ETag, err
}

// Open implements Store.
func (b *Bucket) Open(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	get := func() (*minio.Object, error) {
		var options minio.GetObjectOptions
		options.Set("Accept-Encoding", "identity") // or net/http unpacks an object that is stored with gzip, past its size
		return b.client.GetObject(ctx, b.name, b.prefix+key, options)
	}
	object, err := get()
	if err != nil {
		return nil, err
	}
	if _, err = object.Stat(); err != nil {
		_ = object.Close()
		return nil, explain(err)
	}
	return &openObject{ReadSeekCloser: object, reopen: get}, nil
}

// An openObject reads the new content if the object was replaced between Open and the first Read.
// The client would fail that Read, because it asks for the version that Open saw.
type openObject struct {
	io.ReadSeekCloser
	// reopen is nil once the caller has seen any of the content or its size.
	reopen func() (*minio.Object, error)
}

func (o *openObject) Read(into []byte) (int, error) {
	reopen := o.reopen
	o.reopen = nil
	n, err := o.ReadSeekCloser.Read(into)
	if reopen == nil || minio.ToErrorResponse(err).StatusCode != http.StatusPreconditionFailed {
		return n, err
	}
	current, err := reopen()
	if err != nil {
		return 0, err
	}
	_ = o.Close()
	o.ReadSeekCloser = current
	return current.Read(into)
}

func (o *openObject) Seek(offset int64, whence int) (int64, error) {
	o.reopen = nil
	return o.ReadSeekCloser.Seek(offset, whence)
}

// Stat fails with fs.ErrNotExist for an unknown key.
func (b *Bucket) Stat(ctx context.Context, key string) (flatfs.File, error) {
	info, err := b.client.StatObject(ctx, b.name, b.prefix+key, minio.StatObjectOptions{})
	return flatfs.File{Path: key, Size: info.Size, Modified: info.LastModified}, explain(err)
}

func explain(err error) error {
	switch refusal := minio.ToErrorResponse(err); {
	case refusal.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case refusal.StatusCode == http.StatusMovedPermanently && refusal.Region != "":
		return fmt.Errorf("it is in the region %s, so give that region's endpoint", refusal.Region)
	}
	return err
}

// Delete also drops the parts of an upload that broke off.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	_ = b.client.RemoveIncompleteUpload(ctx, b.name, b.prefix+key) // the keys may lack the right to list uploads
	return b.client.RemoveObject(ctx, b.name, b.prefix+key, minio.RemoveObjectOptions{})
}

// List gives at most so many objects whose keys follow after.
func (b *Bucket) List(ctx context.Context, after string, most int) (objects []flatfs.File, err error) {
	options := minio.ListObjectsOptions{Prefix: b.prefix, Recursive: true, MaxKeys: min(most, 1000)}
	if after != "" {
		options.StartAfter = b.prefix + after
	}
	for info := range b.client.ListObjectsIter(ctx, b.name, options) {
		if info.Err != nil {
			return nil, explain(info.Err)
		}
		if !strings.HasSuffix(info.Key, "/") { // a console's stand-in for a folder
			objects = append(objects, flatfs.File{Path: strings.TrimPrefix(info.Key, b.prefix), Size: info.Size, Modified: info.LastModified})
		}
		if len(objects) == most {
			break
		}
	}
	return objects, ctx.Err() // on which the client ends a list as if it were whole
}
