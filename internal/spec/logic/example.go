package logic

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Example describes values that make two claims true, as in "args.amount = 101". It names only what the first claim
// reads, and is empty if it finds nothing that is plain. tooHard means that the search ran past its limit.
func (p *Prover) Example(about, given Claim) (example string, tooHard bool) {
	var question problem
	defer func() { p.Steps += question.steps }()
	first := question.translate(about, false)
	named := len(question.unknowns)
	second := question.translate(given, false)
	all := question.layOut()

	// A value that is there, and of the expected type, makes the clearer example.
	ordinary := slices.Clone(all)
	for i, cases := range all {
		if usual := new(big.Int).AndNot(cases, span(0, firstOrderedCase)); usual.Sign() != 0 {
			ordinary[i] = usual
		}
	}
	solution, possible := question.solve(ordinary, []*formula{first, second})
	if !possible {
		solution, _ = question.solve(all, []*formula{first, second})
	}
	if solution == nil {
		return "", question.steps > maxSteps
	}
	var values []string
	for i, u := range question.unknowns[:named] {
		if solution[i].Cmp(all[i]) == 0 || solution[i].Cmp(ordinary[i]) == 0 || u.isPair() || !isPath(u.operands[0]) || question.isEntangled(u) {
			continue
		}
		if value := u.describe(solution[i]); value != "" {
			values = append(values, u.operands[0]+value)
		}
	}
	return strings.Join(values, " and "), false
}

// isEntangled reports whether a value is part of something that the prover does not understand, which might rule it out.
func (p *problem) isEntangled(value *unknown) bool {
	name := value.operands[0]
	mentions := func(u *unknown, text string) bool {
		return slices.ContainsFunc(u.operands, func(operand string) bool { return strings.Contains(operand, text) })
	}
	return slices.ContainsFunc(p.unknowns, func(u *unknown) bool {
		side := slices.Index(u.operands, name)
		if side < 0 || !u.isPair() {
			return u != value && mentions(u, name)
		}
		// A comparison with another value can be met, if nothing else is asked of that one.
		return slices.ContainsFunc(p.unknowns, func(other *unknown) bool { return other != u && mentions(other, u.operands[1-side]) })
	})
}

// describe words one of the cases, to follow the value's name.
func (u *unknown) describe(cases *big.Int) string {
	for _, c := range u.samples() {
		if cases.Bit(u.caseOf(c)) == 0 {
			continue
		}
		switch c.kind {
		case text:
			return " = " + strconv.Quote(c.text)
		case boolean:
			return " = " + strconv.FormatBool(c.number.Sign() > 0)
		}
		digits, _ := c.number.FloatPrec()
		return " = " + c.number.FloatString(digits)
	}
	switch {
	case cases.Bit(caseError) == 1:
		return " missing"
	case cases.Bit(caseNull) == 1:
		return " = null"
	}
	return ""
}

// samples returns values for as many cases as it can: the constants, and then something close to each.
func (u *unknown) samples() []constant {
	numbers := u.constants[number]
	samples := slices.Concat(numbers, u.constants[text], u.constants[boolean])
	if u.constants[text] != nil {
		samples = append(samples, constant{kind: text, text: "other"})
	}
	for _, step := range []int64{1, -1} {
		for _, c := range numbers {
			samples = append(samples, constant{kind: number, number: new(big.Rat).Add(c.number, big.NewRat(step, 1))})
		}
	}
	for i := 1; i < len(numbers); i++ {
		sum := new(big.Rat).Add(numbers[i-1].number, numbers[i].number)
		samples = append(samples, constant{kind: number, number: sum.Quo(sum, big.NewRat(2, 1))})
	}
	return samples
}
