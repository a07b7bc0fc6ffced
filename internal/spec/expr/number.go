package expr

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

const (
	// maxDigits bounds a number as it is read, and maxBits one that is worked out.
	maxDigits = 400
	maxBits   = 4096
	// endlessPlaces is how many decimal places are written of a fraction such as 1/3.
	endlessPlaces = 30

	tooManyDigits = "the number has too many digits to stand alone; put it in quotes, as in double('123456789012345678901.5')"
)

// A decimal is an exact number that a types.Int cannot hold. So each number has one form.
type decimal struct{ rat *big.Rat }

func (d decimal) Type() ref.Type { return types.DoubleType }
func (d decimal) Value() any     { return d.rat }

func (d decimal) Equal(other ref.Val) ref.Val {
	o, ok := other.(decimal)
	return types.Bool(ok && d.rat.Cmp(o.rat) == 0)
}

func (d decimal) ConvertToType(t ref.Type) ref.Val { return misfit(t.TypeName(), d) }

func (d decimal) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("a number is of the wrong type here")
}

func (d decimal) steps() int { return 10 + (d.rat.Num().BitLen()+d.rat.Denom().BitLen())/4 }

// number takes over rat.
func number(rat *big.Rat) ref.Val {
	switch {
	case rat.IsInt() && rat.Num().IsInt64():
		return types.Int(rat.Num().Int64())
	case rat.Num().BitLen()+rat.Denom().BitLen() > maxBits:
		return fail("a number has too many digits")
	}
	return decimal{rat}
}

// ratOf returns nil for what is not a number. Do not change the result.
func ratOf(v ref.Val) *big.Rat {
	switch v := v.(type) {
	case types.Int:
		return new(big.Rat).SetInt64(int64(v))
	case decimal:
		return v.rat
	}
	return nil
}

// numberSyntax matches a decimal number at the start of a text.
var numberSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+]?\d*\.?\d+([eE][-+]?\d+)?`) })

func parseNumber(text string) ref.Val {
	if len(text) > maxDigits {
		return fail("a number has more than %d digits", maxDigits)
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(whole)
	}
	// Go also reads hexadecimal numbers and fractions.
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return fail("%s is not a number", yamldoc.Quote(text))
	}
	rat := value.Exact(json.Number(text))
	if mantissa, _, _ := strings.Cut(strings.ToLower(text), "e"); rat == nil || rat.Sign() == 0 && strings.ContainsAny(mantissa, "123456789") {
		return fail("%s is not a number, or is out of range", yamldoc.Quote(text))
	}
	return number(rat)
}

// exact turns cel-go's other kinds of number into ours. A double counts as its shortest digits, so 0.1 is a tenth.
func exact(v ref.Val) ref.Val {
	switch v := v.(type) {
	case types.Uint:
		return parseNumber(strconv.FormatUint(uint64(v), 10))
	case types.Double:
		return parseNumber(strconv.FormatFloat(float64(v), 'g', -1, 64))
	}
	return v
}

// rounded reports whether the parser, which reads a literal as a double, lost digits of the one that starts the source.
func rounded(source string, literal ref.Val) bool {
	written := parseNumber(numberSyntax().FindString(strings.TrimLeft(source, "- \t\r\n")))
	return types.IsError(written) || ratOf(written).Cmp(new(big.Rat).Abs(ratOf(literal))) != 0
}

func digits(rat *big.Rat) string {
	places, ends := rat.FloatPrec()
	if !ends {
		places += endlessPlaces
	}
	return rat.FloatString(places)
}

// calculate applies an arithmetic operator to two numbers.
func (r *run) calculate(operator string, a, b ref.Val) ref.Val {
	if x, ok := a.(types.Int); ok && operator == operators.Add {
		if y, ok := b.(types.Int); ok {
			if total := x.Add(y); !types.IsError(total) {
				return total
			}
		}
	}
	x, y, result := ratOf(a), ratOf(b), new(big.Rat)
	if x == nil || y == nil {
		return misfit(operator, a, b)
	}
	r.spend(decimal{x}.steps() + decimal{y}.steps())
	switch {
	case operator == operators.Add:
		result.Add(x, y)
	case operator == operators.Subtract:
		result.Sub(x, y)
	case operator == operators.Multiply:
		result.Mul(x, y)
	case y.Sign() == 0:
		return fail("it divides by zero")
	case operator == operators.Divide:
		result.Quo(x, y)
	default:
		result.Sub(x, result.Mul(y, truncate(result.Quo(x, y))))
	}
	return number(result)
}

func truncate(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }
func floor(x *big.Rat) *big.Rat    { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }
func negate(x *big.Rat) *big.Rat   { return new(big.Rat).Neg(x) }

// ofOneNumber returns the exact form of a function that takes one number, or nil.
func ofOneNumber(name string) func(x *big.Rat) ref.Val {
	switch name {
	case operators.Negate:
		return func(x *big.Rat) ref.Val { return number(negate(x)) }
	case "double":
		return number
	case "int", "math.trunc":
		return func(x *big.Rat) ref.Val { return number(truncate(x)) }
	case "uint":
		return func(x *big.Rat) ref.Val {
			if x.Sign() < 0 {
				return fail("'uint' does not work with a negative number")
			}
			return number(truncate(x))
		}
	case "math.floor":
		return func(x *big.Rat) ref.Val { return number(floor(x)) }
	case "math.ceil":
		return func(x *big.Rat) ref.Val { return number(negate(floor(negate(x)))) }
	case "math.round":
		return func(x *big.Rat) ref.Val { return number(truncate(new(big.Rat).Add(x, big.NewRat(int64(x.Sign()), 2)))) }
	case "math.abs":
		return func(x *big.Rat) ref.Val { return number(new(big.Rat).Abs(x)) }
	case "math.sign":
		return func(x *big.Rat) ref.Val { return types.Int(x.Sign()) }
	case "math.sqrt":
		return func(x *big.Rat) ref.Val { near, _ := x.Float64(); return exact(types.Double(math.Sqrt(near))) }
	case "math.isInf", "math.isNaN", "math.isFinite":
		return func(*big.Rat) ref.Val { return types.Bool(name == "math.isFinite") }
	case "string":
		return func(x *big.Rat) ref.Val { return types.String(digits(x)) }
	}
	return nil
}
