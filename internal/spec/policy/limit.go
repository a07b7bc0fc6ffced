package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/amount"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Charge is what a call adds to the total of one limit. The policy keeps no totals,
// so the engine must reserve the amount, and refuse the call if there is no room.
type Charge struct {
	// Workflow is the slug of the workflow that has the Rule, and LastingSlug the one that its totals are stored under.
	Workflow, LastingSlug string
	Rule                  *workflow.Invariant
	// TotalID is the rule's.
	TotalID string
	// By is the value that the limit counts by, if it has one.
	By string
	// Amount is an exact decimal that is not negative.
	Amount json.Number
}

// Refusal is the verdict on a call whose charge cannot be reserved. The cause is a whole sentence.
func (c Charge) Refusal(tool, cause string) Verdict {
	return Verdict{Rule: RuleLimit, Reason: fmt.Sprintf("%s: the workflow '%s' has the invariant \"%s\". %s", tool, c.Workflow, c.Rule, cause)}
}

// charge notes what a call adds to a rule's total, or says why that cannot be known.
func (d *decision) charge(b binding, s *scope) (cause string) {
	charge := Charge{Workflow: b.slug, LastingSlug: b.lastingSlug, Rule: &b.Invariant.Invariant, TotalID: b.totalID, Amount: "1"}
	var err error
	if by := b.Limit.By; by != nil {
		if err = checkSpelling(by, s.Args); err == nil {
			charge.By, err = s.Key(by)
		}
	}
	if err == nil && b.Limit.Sum != nil {
		charge.Amount, err = s.amountOf(b.Limit)
	}
	if err != nil {
		cause, _ = s.explainError("Its limit", err)
		return cause
	}
	// A call that reads several files has one charge for each total.
	if at := slices.IndexFunc(d.charges, func(c Charge) bool { return c.Rule == charge.Rule && c.By == charge.By }); at >= 0 {
		d.charges[at].Amount = amount.Add(d.charges[at].Amount, charge.Amount)
	} else {
		d.charges = append(d.charges, charge)
	}
	return ""
}

func (s *scope) amountOf(limit *workflow.Limit) (json.Number, error) {
	if err := checkSpelling(limit.Sum, s.Args); err != nil {
		return "", err
	}
	exact, err := s.Number(limit.Sum)
	if err != nil {
		return "", err
	}
	if exact.Sign() < 0 {
		return "", errors.New("the amount is negative")
	}
	number := amount.Of(exact)
	if !amount.Valid(number) {
		return "", errors.New("the amount is too large")
	}
	return number, nil
}
