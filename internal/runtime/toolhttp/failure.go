package toolhttp

import (
	"fmt"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
)

// Unanswered is the error of a call that the service may have received. It is also an outage, so that a call
// which the engine may repeat waits for the service if the repeats fail too.
func Unanswered(service, why string, readOnly bool) *model.Outage {
	err := fmt.Errorf("%s failed during the call, so %w: %s", service, engine.ErrUnknownEffect, why)
	if readOnly {
		err = engine.UnknownEffect(fmt.Sprintf("the call to %s failed: %s", service, why))
	}
	return &model.Outage{Service: service, Err: err}
}
