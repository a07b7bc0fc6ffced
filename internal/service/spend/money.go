package spend

import (
	"encoding/json"
	"math"
)

// Money is in billionths of a dollar, so that sums are exact. As JSON it is dollars.
type Money int64

// mostUSD keeps sums far from overflowing.
const mostUSD = 1e8

// USD converts dollars to Money, rounding to the nearest billionth.
func USD(dollars float64) Money { return Money(math.Round(min(dollars, mostUSD) * 1e9)) }

// Dollars converts the amount for display.
func (m Money) Dollars() float64 { return float64(m) / 1e9 }

// MarshalJSON implements json.Marshaler.
func (m Money) MarshalJSON() ([]byte, error) { return json.Marshal(m.Dollars()) }

// UnmarshalJSON implements json.Unmarshaler.
func (m *Money) UnmarshalJSON(data []byte) error {
	var dollars float64
	err := json.Unmarshal(data, &dollars)
	*m = USD(dollars)
	return err
}
