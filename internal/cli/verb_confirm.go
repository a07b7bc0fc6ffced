package cli

import (
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/platform"
)

var (
	// confirming is for a verb whose route may ask for a confirmation.
	confirming = option{"yes", "", aSwitch, "Do not ask, even if it changes what production uses"}
	forcing    = option{"force", "force", aSwitch, "Go ahead although a workflow that works now would stop working"}
)

// sendConfirming makes a change. If the server wants it confirmed, it shows what the server said and asks.
func (r *remote) sendConfirming(body, answer any) error {
	err := r.client.Call(r.ctx, r.method, r.path, body, answer)
	refusal, refused := errors.AsType[*problem.Problem](err)
	if !refused || refusal.Code != platform.CodeUnconfirmed {
		return err
	}
	r.warn(refusal.Detail)
	if yes, _ := r.cmd.Flags().GetBool("yes"); !yes {
		if err := r.app.confirm(r.ctx, "Change production?"); err != nil {
			return err
		}
	}
	return r.client.Call(r.ctx, r.method, r.path+"?confirm=true", body, answer)
}

// offerForce follows the refusal of a change that would break a workflow.
func (r *remote) offerForce(err error) error {
	refusal, refused := errors.AsType[*problem.Problem](err)
	if !refused || refusal.Code != platform.CodeBreaksProduction {
		return err
	}
	r.err.hang(row{red("✖ ")}, plain(refusal.Detail))
	r.showFindings(refusal.Errors)
	r.err.line(dim("Add --force to go ahead anyway."))
	return errReported
}
