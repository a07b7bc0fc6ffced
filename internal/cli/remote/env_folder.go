package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/cli/remote/checkout"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
)

func pull(r *runner) error {
	return r.sync((*checkout.Checkout).Pull, "Pulled %d change(s) from the draft of %s into %s.")
}

func push(r *runner) error {
	return r.sync(func(k *checkout.Checkout, ctx context.Context, force bool) ([]versions.Change, error) {
		if r.flagIsOn("prune") {
			return k.Prune(ctx)
		}
		return k.Push(ctx, force)
	}, "Pushed %d change(s) to the draft of %s from %s.")
}

func (r *runner) sync(move func(*checkout.Checkout, context.Context, bool) ([]versions.Change, error), done string) error {
	k, err := checkout.Open(r.ctx, r.client, r.Dir(), r.target)
	if err != nil {
		return err
	}
	if k.Elsewhere.ID != "" {
		r.Warn("This folder was pulled from " + k.Elsewhere.String() + ". A pull moves it over, and a push does not.")
	}
	changes, err := move(k, r.ctx, r.flagIsOn("force"))
	if err != nil {
		return err
	}
	for _, why := range k.Skipped {
		r.Warn("Skipped: " + why + ".")
	}
	if len(k.Left) > 0 {
		r.Warn(describeLeft(k.Left))
	}
	answer := struct {
		Items []versions.Change `json:"items"`
		Left  []string          `json:"left,omitempty"`
	}{changes, k.Left}
	if !r.asJSON(answer) {
		r.showChanges(changes)
		r.Out.Line(term.Plain(fmt.Sprintf(done, len(changes), r.target, map[bool]string{true: "this folder", false: r.Dir()}[r.Dir() == "."])))
	}
	return nil
}

func describeLeft(paths []string) string {
	const mostNamed = 20
	named := strings.Join(paths[:min(len(paths), mostNamed)], ", ")
	if len(paths) > mostNamed {
		named += fmt.Sprintf(" and %d more, which --json lists", len(paths)-mostNamed)
	}
	return fmt.Sprintf("The draft keeps %d file(s) that this folder lacks: %s. archmax env pull fetches them, and archmax env push --prune deletes them.", len(paths), named)
}

// unpushed lists the folder's changes that are not in the draft. It is empty if the folder was pulled from another
// agent.
func (r *runner) unpushed() ([]versions.Change, error) {
	if here, err := checkout.TargetOf(r.Dir()); err != nil || here.Agent != r.target.Agent {
		return nil, err
	}
	k, err := checkout.Open(r.ctx, r.client, r.Dir(), r.target)
	if err != nil {
		return nil, err
	}
	return k.Unpushed(), nil
}

func envStatus(r *runner) (err error) {
	var s struct {
		content.PendingChanges
		Unpushed []versions.Change `json:"unpushed,omitempty"`
	}
	if err = r.send(&s); err == nil {
		s.Unpushed, err = r.unpushed()
	}
	if err != nil || r.asJSON(s) {
		return err
	}
	if len(s.Items) == 0 {
		r.Out.Line(term.Plain(r.target.String() + " has no pending changes."))
	} else {
		r.Out.Line(term.Bold("Pending in "+r.target.String()), term.Note(fmt.Sprint("revision ", s.Revision)))
		r.showChanges(s.Items)
	}
	if len(s.Unpushed) > 0 {
		r.Out.Heading("Not pushed from this folder")
		r.showChanges(s.Unpushed)
	}
	return nil
}

func publish(r *runner) error {
	if err := r.addRollout(); err != nil {
		return err
	}
	// A folder that cannot be read is no reason not to publish the draft.
	if unpushed, _ := r.unpushed(); len(unpushed) > 0 {
		r.Warn(fmt.Sprintf("This folder has %d change(s) that are not in the draft. archmax env push sends them.", len(unpushed)))
	}
	err := r.call()
	if refusal, ok := errors.AsType[*problem.Problem](err); ok && refusal.Code == "draft.unchanged" && r.flagIsOn("if-changed") {
		if !r.asJSON(struct{}{}) {
			r.Out.Line(term.Plain(refusal.Detail))
		}
		return nil
	}
	return err
}
