package runner

import (
	"errors"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/service/sessions"
)

func TestOnlyLargeFiringsAreTurnedAwayWhileManyWaitForMemory(t *testing.T) {
	large := sessions.Input{Message: strings.Repeat("x", smallVariables)}
	if err := CheckBacklog(value.JSON(large)); err != nil {
		t.Errorf("with none waiting: %v", err)
	}
	waitingBytes.Add(maxWaitingBytes)
	defer waitingBytes.Add(-maxWaitingBytes)
	err := CheckBacklog(value.JSON(large))
	if refusal, ok := errors.AsType[*problem.Problem](err); !ok || refusal.Code != "server.busy" || refusal.RetryAfter == 0 {
		t.Errorf("got %v", err)
	}
	if err := CheckBacklog(value.JSON(sessions.Input{Message: "Go"})); err != nil {
		t.Errorf("a small one: %v", err)
	}
}
