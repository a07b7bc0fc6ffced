// Package connections helps to set a connection up. It imports OpenAPI documents, signs connections in, and tests whether a connection works.
// The connections themselves are files, which package content keeps.
package connections

import (
	"context"
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/runtime/resttools"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/openapi"
)

// MaxRequestBytes leaves room for a document of the largest size, written as a JSON string.
const MaxRequestBytes = openapi.MaxSourceBytes * 3 / 2

// A Service is safe for concurrent use.
type Service struct {
	Vault    *vault.Vault
	Outbound http.RoundTripper
	Content  *content.Service
	Gate     *gate.Service
}

// reading lets two documents be open at a time, since a large one takes hundreds of megabytes.
var reading = semaphore.NewWeighted(2)

// An OpenAPISource is a document that someone wants to import.
type OpenAPISource struct {
	URL     string `json:"url,omitempty" doc:"Where the server fetches it, without a credential."`
	Content string `json:"content,omitempty" doc:"Its JSON or YAML, in place of url."`
}

// An OpenAPIImport chooses among a document's operations.
type OpenAPIImport struct {
	OpenAPISource
	Operations []string `json:"operations" minItems:"1" maxItems:"2000" nullable:"false" doc:"Names or operationIds, in which * stands for any text."`
	File       string   `json:"file" doc:"The path in the draft that a connection's spec then names."`
	Replace    bool     `json:"replace,omitempty" doc:"Without it, a file that exists is refused."`
}

// An ImportedDocument has been saved in the draft.
type ImportedDocument struct {
	File       string   `json:"file"`
	Hash       git.Hash `json:"hash"`
	Operations []string `json:"operations" nullable:"false"`
}

// ListOperations lists what a document offers, and saves nothing.
func (s *Service) ListOperations(ctx context.Context, in OpenAPISource) (listing openapi.Listing, err error) {
	err = s.withSource(ctx, in, func(source *openapi.Source) error {
		listing = source.Listing
		return nil
	})
	return listing, err
}

// Import saves the chosen operations in the draft, with the schemas that they refer to.
func (s *Service) Import(ctx context.Context, ref *content.EnvironmentRef, in OpenAPIImport) (ImportedDocument, error) {
	edit, imported := content.Edit{Path: in.File}, ImportedDocument{File: in.File}
	if !in.Replace {
		edit.Condition = wire.Condition{IfNoneMatch: "*"}
	}
	err := s.withSource(ctx, in.OpenAPISource, func(source *openapi.Source) error {
		text, kept, err := source.Keep(in.Operations, in.File)
		if err == nil {
			edit.Base64, imported.Hash, imported.Operations = text, git.BlobHash(text), kept.Names()
		}
		return err
	})
	if err != nil {
		return imported, err
	}
	_, err = s.Content.SaveFiles(ctx, ref, content.Edits{Files: []content.Edit{edit}})
	return imported, err
}

func (s *Service) withSource(ctx context.Context, in OpenAPISource, use func(*openapi.Source) error) (err error) {
	if (in.URL == "") == (in.Content == "") {
		return problem.Invalid("input.invalid", "Give the document as either url or content.")
	}
	if err := reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer reading.Release(1)
	var source *openapi.Source
	if in.URL != "" {
		source, err = resttools.Fetch(ctx, s.Outbound, in.URL)
	} else {
		source, err = openapi.Open([]byte(in.Content))
	}
	if err == nil {
		err = use(source)
	}
	if err != nil {
		return problem.Invalid("openapi.invalid", "%s", problem.Sentence(err))
	}
	return nil
}
