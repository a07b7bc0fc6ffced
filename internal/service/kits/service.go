// Package kits manages kits. A kit bundles MCP servers, documents, variables and a sandbox, so that many agents can
// share them. An environment uses at most one kit, through a link. Kits and links are not versioned: a change reaches
// each session at its next turn.
//
// Start with kits.go and links.go, which have the operations. The files ending in _store.go have their SQL. [Equipment]
// is what the sessions of one environment get from all this.
package kits

import (
	"context"
	"net/http"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
)

// A Service manages kits and their links. It is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Blobs    blob.Blobs
	Vault    *vault.Vault
	Outbound http.RoundTripper
	Identity *identity.Service
	Content  *content.Service
	Embedder *knowledge.Embedder
	Gate     Gate
}

// Gate is what this service needs of the release gate, which is built on top of it.
type Gate interface {
	// WatchKit runs a change to a kit inside tx. It fails if the change lets a gated environment do more without approval.
	WatchKit(tx *db.Tx, caller *identity.Caller, kitID string, change func() error) error
	// RefuseHeld takes the error of a transaction that called WatchKit. If the gate held the change, RefuseHeld stores
	// the candidates to approve and returns the refusal. It needs a call of its own because that transaction was rolled
	// back. Any other error is returned as it is.
	RefuseHeld(ctx context.Context, caller *identity.Caller, err error) error
	// Relink asks the environment's gate whether it may have the kit that find returns, and then runs write.
	// Both functions can run more than once.
	Relink(ctx context.Context, ref *content.EnvironmentRef, override string,
		find func(*content.EnvironmentTx) (Row, error), write func(*content.EnvironmentTx, Row) error) error
}
