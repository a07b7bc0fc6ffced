package logic

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/spec/expr"
)

// A kind is a type of value. Comparing values of two kinds is an error, unless one is null.
type kind int

const (
	number kind = iota
	text
	boolean
	timestamp
	duration
	null
)

// A constant is ordered by its text if it is one, and else by its number.
type constant struct {
	kind   kind
	number *big.Rat
	text   string
}

func (c constant) compare(other constant) int {
	if c.kind == text {
		return strings.Compare(c.text, other.text)
	}
	return c.number.Cmp(other.number)
}

var (
	no  = constant{kind: boolean, number: big.NewRat(0, 1)}
	yes = constant{kind: boolean, number: big.NewRat(1, 1)}
)

func constantOf(node *expr.Node) (constant, bool) {
	if node.Op != expr.Constant {
		return timeConstantOf(node.Text)
	}
	switch v := node.Value.(type) {
	case *big.Rat:
		return constant{kind: number, number: v}, true
	case string:
		return constant{kind: text, text: v}, true
	case bool:
		if v {
			return yes, true
		}
		return no, true
	}
	return constant{kind: null}, true
}

// timeConstantOf reads duration("720h") and timestamp("2030-01-01T00:00:00Z").
func timeConstantOf(written string) (constant, bool) {
	function, rest, _ := strings.Cut(written, "(")
	argument, err := strconv.Unquote(strings.TrimSuffix(rest, ")"))
	switch {
	case err != nil:
	case function == "duration":
		length, err := time.ParseDuration(argument)
		return constant{kind: duration, number: big.NewRat(int64(length), 1)}, err == nil
	case function == "timestamp":
		at, err := time.Parse(time.RFC3339, argument)
		seconds := new(big.Rat).Add(big.NewRat(at.Unix(), 1), big.NewRat(int64(at.Nanosecond()), 1e9))
		return constant{kind: timestamp, number: seconds}, err == nil && at.UTC().Year() >= 1 && at.UTC().Year() <= 9999
	}
	return constant{}, false
}

// An unknown is a value that conditions test, or the way in which two values compare.
//
// The tests cannot tell most values apart, so it has only a few cases, and a set of cases is a big.Int. A value that is
// compared with 5 and 9 is missing, null, of another kind, below 5, 5, between the two, 9, or above 9.
type unknown struct {
	// operands holds the text of the value, or of the two that are compared.
	operands []string
	// constants are those that it is compared with, by kind. layOut sorts them.
	constants [null][]constant
	// start is the first case of each kind, and then the number of cases.
	start [null + 1]int
}

// The cases that every unknown has. Those of two values differ in meaning, and are followed by less, equal and greater.
const (
	caseError = iota
	caseNull
	caseOtherKind
	firstOrderedCase

	caseUnequal, caseSame = caseNull, caseOtherKind // of two values that have no order
)

func (u *unknown) isPair() bool { return len(u.operands) == 2 }

// layOut numbers the cases, once all constants are known.
func (u *unknown) layOut() {
	next := firstOrderedCase
	if u.constants[boolean] != nil {
		u.constants[boolean] = []constant{no, yes}
	}
	for k, constants := range u.constants {
		slices.SortFunc(constants, constant.compare)
		u.constants[k] = slices.CompactFunc(constants, func(a, b constant) bool { return a.compare(b) == 0 })
		if u.start[k] = next; constants != nil {
			next += 2*len(u.constants[k]) + 1
		}
	}
	u.start[null] = next
}

// cases returns all that the unknown can be.
func (u *unknown) cases() *big.Int {
	all := span(0, u.start[null])
	for gap := u.start[boolean]; gap < u.start[boolean+1]; gap += 2 { // nothing lies around false and true
		all.SetBit(all, gap, 0)
	}
	return all
}

// caseOf returns the case that a value belongs to.
func (u *unknown) caseOf(c constant) int {
	i, found := slices.BinarySearchFunc(u.constants[c.kind], c, constant.compare)
	if found {
		return u.start[c.kind] + 2*i + 1
	}
	return u.start[c.kind] + 2*i
}

// where returns the cases in which a test has an outcome. The test is Less, LessOrEqual or Equal, and Equal may
// have several constants of one kind.
func (u *unknown) where(op expr.Op, constants []constant, outcome bool) *big.Int {
	k := constants[0].kind
	switch {
	case k == null && outcome:
		return span(caseNull, caseNull+1)
	case k == null:
		return span(caseNull+1, u.start[null])
	}
	holds, decided := new(big.Int), span(u.start[k], u.start[k+1])
	switch op {
	case expr.Less:
		holds = span(u.start[k], u.caseOf(constants[0]))
	case expr.LessOrEqual:
		holds = span(u.start[k], u.caseOf(constants[0])+1)
	default:
		for _, c := range constants {
			holds.SetBit(holds, u.caseOf(c), 1)
		}
		if decided.SetBit(decided, caseUnequal, 1); u.isPair() {
			holds.SetBit(holds, caseSame, 1)
		}
	}
	if outcome {
		return holds
	}
	return decided.AndNot(decided, holds)
}

// span returns the cases from one up to, but without, another.
func span(from, to int) *big.Int {
	one := big.NewInt(1)
	return new(big.Int).Sub(new(big.Int).Lsh(one, uint(to)), new(big.Int).Lsh(one, uint(from)))
}
