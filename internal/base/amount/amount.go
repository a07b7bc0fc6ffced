// Package amount adds and compares decimal numbers exactly. An empty number is zero.
package amount

import (
	"encoding/json"
	"math/big"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
)

// places is how many decimal places an amount keeps.
const places = 18

var scale = big.NewInt(1e18)

// Of writes a number in plain digits. It rounds up after 18 decimal places, so that a sum is never too low.
func Of(number *big.Rat) json.Number {
	units, rest := new(big.Int).DivMod(new(big.Int).Mul(number.Num(), scale), number.Denom(), new(big.Int))
	if rest.Sign() > 0 {
		units.Add(units, big.NewInt(1))
	}
	text := new(big.Rat).SetFrac(units, scale).FloatString(places)
	return json.Number(strings.TrimSuffix(strings.TrimRight(text, "0"), "."))
}

// Valid reports whether the text is a number that is not negative.
func Valid(number json.Number) bool {
	parsed := value.Exact(number)
	return parsed != nil && parsed.Sign() >= 0
}

// Add returns a + b.
func Add(a, b json.Number) json.Number { return Of(new(big.Rat).Add(exact(a), exact(b))) }

// Sub returns a - b, or zero if b is larger.
func Sub(a, b json.Number) json.Number {
	if Compare(a, b) <= 0 {
		return "0"
	}
	return Of(new(big.Rat).Sub(exact(a), exact(b)))
}

// Compare returns -1, 0 or 1 as a is below, equal to or above b.
func Compare(a, b json.Number) int { return exact(a).Cmp(exact(b)) }

func exact(number json.Number) *big.Rat {
	if parsed := value.Exact(number); parsed != nil {
		return parsed
	}
	return new(big.Rat)
}
