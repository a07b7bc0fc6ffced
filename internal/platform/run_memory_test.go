package platform

import (
	"errors"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/service/sessions"
)

func TestOnlyLargeFiringsAreTurnedAwayWhileManyWaitForMemory(t *testing.T) {
	large := input{Message: strings.Repeat("x", smallVariables)}
	if err := checkBacklog(value.JSON(large)); err != nil {
		t.Errorf("with none waiting: %v", err)
	}
	waitingBytes.Add(maxWaitingBytes)
	defer waitingBytes.Add(-maxWaitingBytes)
	_, err := enqueue(nil, &sessions.Row{}, sessions.Firing{Kind: sessions.Send}, large, "")
	if refusal, ok := errors.AsType[*problem.Problem](err); !ok || refusal.Code != "server.busy" || refusal.RetryAfter == 0 {
		t.Errorf("got %v", err)
	}
	if err := checkBacklog(value.JSON(input{Message: "Go"})); err != nil {
		t.Errorf("a small one: %v", err)
	}
}
