package logic

import (
	"math/big"
	"slices"

	"github.com/archmax/archmax/internal/spec/expr"
)

// maxSteps bounds the work on one claim, which could otherwise grow exponentially. A step takes some tens of
// nanoseconds, and translating a part of an expression takes stepsPerNode.
const (
	maxSteps     = 200_000
	stepsPerNode = 16
)

// A Prover judges claims. Its zero value is ready, and it is not safe for concurrent use.
type Prover struct {
	// Steps adds up the work that it has done, so that its owner can bound that.
	Steps int
	trees map[*expr.Expr]*expr.Node
}

func (p *Prover) tree(e *expr.Expr) *expr.Node {
	if p.trees == nil {
		p.trees = map[*expr.Expr]*expr.Node{}
	}
	if p.Steps++; p.trees[e] == nil {
		p.trees[e] = expr.Tree(e)
	}
	return p.trees[e]
}

// Possible reports whether some call might make all the claims true. It says no only if none can.
func (p *Prover) Possible(claims ...Claim) bool {
	var question problem
	whole := question.translate(All(claims...), false)
	_, possible := question.solve(question.layOut(), []*formula{whole})
	p.Steps += question.steps
	return possible
}

// solve narrows the cases of the unknowns until the pending formulas are true in all that are left. Past maxSteps it
// gives up, and calls them possible with no cases.
func (p *problem) solve(cases []*big.Int, pending []*formula) (solution []*big.Int, possible bool) {
	p.steps += len(cases) + len(pending)
	cases = slices.Clone(cases)
	var choices []*formula
	for len(pending) > 0 {
		if p.steps > maxSteps {
			return nil, true
		}
		for i := 0; i < len(pending); i++ {
			switch f := pending[i]; {
			case f.test != nil:
				left := new(big.Int).And(cases[f.test.unknown], f.test.cases)
				if cases[f.test.unknown] = left; left.Sign() == 0 {
					return nil, false
				}
			case f.either:
				choices = append(choices, f)
			default:
				pending = append(pending, f.parts...)
			}
			p.steps++
		}
		if pending, choices, possible = p.simplify(cases, choices); !possible {
			return nil, false
		}
	}
	if len(choices) == 0 {
		return cases, true
	}
	slices.SortStableFunc(choices, func(a, b *formula) int { return len(a.parts) - len(b.parts) })
	for _, part := range choices[0].parts {
		if solution, possible = p.solve(cases, append([]*formula{part}, choices[1:]...)); possible {
			break
		}
	}
	return solution, possible
}

// simplify drops the choices that are already met, and the parts of the others that cannot be. It returns the parts
// that are the last of their choice, and the choices that are still open.
func (p *problem) simplify(cases []*big.Int, choices []*formula) (forced, open []*formula, possible bool) {
	for _, choice := range choices {
		var left []*formula
		met := false
		for _, part := range choice.parts {
			can, must := p.judge(cases, part)
			if met = met || must; can {
				left = append(left, part)
			}
		}
		switch {
		case met:
		case len(left) == 0:
			return nil, nil, false
		case len(left) == 1:
			forced = append(forced, left[0])
		default:
			open = append(open, &formula{either: true, parts: left})
		}
	}
	return forced, open, true
}

// judge reports whether a formula can still be true, and whether it must be, looking at each test by itself.
func (p *problem) judge(cases []*big.Int, f *formula) (can, must bool) {
	if p.steps++; f.test != nil {
		left := cases[f.test.unknown]
		p.steps += len(left.Bits())
		both := p.scratch.And(left, f.test.cases)
		return both.Sign() != 0, both.Cmp(left) == 0
	}
	can, must = !f.either, !f.either
	for _, part := range f.parts {
		if partCan, partMust := p.judge(cases, part); f.either {
			can, must = can || partCan, must || partMust
		} else {
			can, must = can && partCan, must && partMust
		}
	}
	return can, must
}
