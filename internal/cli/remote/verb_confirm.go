package remote

import (
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

var (
	// yesOption is for a verb whose route may ask for a confirmation.
	yesOption   = option{"yes", "", switchOption, "Do not ask, even if it changes what production uses"}
	forceOption = option{"force", "force", switchOption, "Go ahead although a workflow that works now would stop working"}
)

// sendConfirming makes a change. If the server wants it confirmed, it shows what the server said and asks.
func (r *runner) sendConfirming(body, answer any) error {
	err := r.client.Call(r.ctx, r.method, r.path, body, answer)
	refusal, refused := errors.AsType[*problem.Problem](err)
	if !refused || refusal.Code != content.CodeUnconfirmed {
		return err
	}
	r.Warn(refusal.Detail)
	if yes, _ := r.cmd.Flags().GetBool("yes"); !yes {
		if err := r.Confirm(r.ctx, "Change production?"); err != nil {
			return err
		}
	}
	return r.client.Call(r.ctx, r.method, r.path+"?confirm=true", body, answer)
}

// suggestForce explains a refusal of a change that would break a workflow. It returns any other error as it is.
func (r *runner) suggestForce(err error) error {
	refusal, refused := errors.AsType[*problem.Problem](err)
	if !refused || refusal.Code != breakage.CodeBreaksProduction {
		return err
	}
	r.Err.Paragraph(term.Row{term.Red("✖ ")}, term.Plain(refusal.Detail))
	view.Findings(r.Err, refusal.Errors)
	r.Err.Line(term.Dim("Add --force to go ahead anyway."))
	return command.ErrReported
}
