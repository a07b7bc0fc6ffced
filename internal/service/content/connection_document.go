package content

import (
	"testing/fstest"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/openapi"
)

// findDocument sets Document from the files that hold the connection.
func (c *Connection) findDocument(files versions.Snapshot) error {
	if c.Spec == "" {
		return nil
	}
	entry, err := files.Repo.Lookup(files.Tree, c.Spec)
	if entry.IsFile() {
		c.Document = entry.Hash
	}
	return err
}

// LoadDocument reads the document of an openapi connection. An inherited connection has its owner's document.
func (c Connection) LoadDocument(repo *git.Repo) (*openapi.Document, error) {
	files := fstest.MapFS{}
	if !c.Document.IsZero() {
		data, err := repo.Blob(c.Document)
		if err != nil {
			return nil, err
		}
		files[c.Spec] = &fstest.MapFile{Data: data}
	}
	return openapi.Load(files, &c.Connection)
}
