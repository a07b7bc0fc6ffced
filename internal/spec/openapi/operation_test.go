package openapi

import (
	"testing"

	"github.com/archmax/archmax/internal/spec/connection"
)

func TestTheTokenOfAClientWithoutASecretStaysOutOfTheQuery(t *testing.T) {
	operation := &Operation{Credential: connection.Placement{As: connection.AsQuery, Name: "key"}}
	public := &connection.Connection{}
	public.OAuth = &connection.OAuth{}
	if got := operation.For(public).Credential; got.As != connection.AsBearer {
		t.Errorf("the token is sent as %+v", got)
	}
}
