package machines

import (
	"context"
	"io"
	"sync"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
)

// layers stores the file system layers of machines as an organization's blobs. An uploaded layer is temporary until
// Keep has been called.
type layers struct {
	blobs        blob.Blobs
	organization string
	uploads      sync.Map // hash → blob.Blob
}

// Put uploads a layer and returns its hash.
func (l *layers) Put(ctx context.Context, content io.Reader) (string, error) {
	upload, err := l.blobs.Upload(ctx, content, -1)
	if err != nil {
		return "", err
	}
	l.uploads.Store(upload.Hash, upload)
	return upload.Hash, nil
}

// Open reads a layer, whether or not it has been kept yet.
func (l *layers) Open(ctx context.Context, hash string) (io.ReadCloser, error) {
	if upload, ok := l.uploads.Load(hash); ok {
		return l.blobs.Store.Open(ctx, upload.(blob.Blob).Key)
	}
	return l.blobs.Open(ctx, l.organization, hash)
}

// Keep makes the uploaded layers permanent. Call it in the transaction that stores what refers to them.
func (l *layers) Keep(tx *db.Tx) error {
	for _, upload := range l.uploads.Range {
		if err := blob.Keep(tx, l.organization, upload.(blob.Blob)); err != nil {
			return err
		}
	}
	return nil
}
