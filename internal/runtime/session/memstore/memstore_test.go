package memstore_test

import (
	"testing"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/session/storetest"
)

func TestStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) func() session.Store {
		store := memstore.New()
		return func() session.Store { return store }
	})
}
