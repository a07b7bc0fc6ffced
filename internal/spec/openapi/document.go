package openapi

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/pb33f/libopenapi"
	"github.com/pb33f/libopenapi/datamodel"
	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/connection"
)

const (
	maxOperations   = 2000
	cachedDocuments = 32
	keepFewer       = "keep only the operations that you need, with archmax connection import"
)

// A Document has the operations that a connection offers. It is shared, and must not be changed.
type Document struct {
	// Operations includes those that have a Problem.
	Operations []*Operation
}

// Find gives the operation with that name or operationId, or nil.
func (d *Document) Find(name string) *Operation {
	if at := slices.IndexFunc(d.Operations, func(o *Operation) bool { return o.Name == name || o.ID == name }); at >= 0 {
		return d.Operations[at]
	}
	return nil
}

// Names lists the operations that can be used.
func (d *Document) Names() (names []string) {
	for _, o := range d.Operations {
		if o.Problem == "" {
			names = append(names, o.Name)
		}
	}
	return names
}

// Load reads the document of an openapi connection from the files that hold the connection.
func Load(files fs.FS, c *connection.Connection) (*Document, error) {
	text, err := textfile.Read(files, c.Spec)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; add the OpenAPI document, or change spec in %s", c.Spec, connection.File(c.Slug))
	case errors.Is(err, textfile.ErrTooLarge):
		return nil, fmt.Errorf("%w; %s", err, keepFewer)
	case err != nil:
		return nil, err
	}
	document, err := Read(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Spec, err)
	}
	return document, nil
}

// documents is by the hash of the text, since every check of a draft asks for the same ones again.
var documents = sync.OnceValue(func() *lru.Cache[[sha256.Size]byte, *Document] {
	cache, _ := lru.New[[sha256.Size]byte, *Document](cachedDocuments) // it fails only without a size
	return cache
})

// Read models all the operations of a document.
func Read(text string) (*Document, error) {
	key := sha256.Sum256([]byte(text))
	if known, ok := documents().Get(key); ok {
		return known, nil
	}
	source, err := Open([]byte(text))
	if err != nil {
		return nil, err
	}
	document, err := source.model()
	if err == nil {
		documents().Add(key, document)
	}
	return document, err
}

func (s *Source) model() (*Document, error) {
	if len(s.Operations) > maxOperations {
		return nil, fmt.Errorf("the document has more than the limit of %d operations; %s", maxOperations, keepFewer)
	}
	modelled, err := build(s.trim(func(OperationSummary) bool { return true }))
	if err != nil {
		return nil, fmt.Errorf("the document is malformed: %s", clip(strings.ReplaceAll(err.Error(), "\n", "; "), 500))
	}
	document, schemas := &Document{}, &converter{}
	for _, entry := range s.Operations {
		operation := &Operation{OperationSummary: entry}
		if entry.Problem == "" {
			written := modelled.Paths.PathItems.GetOrZero(entry.Path).GetOperations().GetOrZero(strings.ToLower(entry.Method))
			if err := operation.describe(modelled, written, schemas); err != nil {
				operation.Problem = err.Error()
			}
		}
		if schemas.total > maxDocumentSchemas {
			return nil, fmt.Errorf("the schemas are too many by the operation %s; %s", yamldoc.Quote(entry.ID), keepFewer)
		}
		document.Operations = append(document.Operations, operation)
	}
	return document, nil
}

func build(trimmed object) (*v3.Document, error) {
	parsed, err := libopenapi.NewDocumentWithConfiguration(value.JSON(trimmed), &datamodel.DocumentConfiguration{
		Logger: slog.New(slog.DiscardHandler), SkipCircularReferenceCheck: true, SkipExternalRefResolution: true,
		ExtractRefsSequentially: true,
	})
	if err != nil {
		return nil, err
	}
	built, err := parsed.BuildV3Model()
	if err != nil {
		return nil, err
	}
	return &built.Model, nil
}
