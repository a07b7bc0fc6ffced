package workflow

import (
	"encoding/json"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/expr"
)

// The periods of a Limit. Days and months are those of UTC.
const (
	PerSession = "session"
	PerDay     = "day"
	PerMonth   = "month"
)

// A Limit bounds the number of calls in a period, or their total.
type Limit struct {
	// Sum is a call's amount. It is nil to count calls.
	Sum *expr.Expr `json:"sum,omitempty"`
	// Max is not negative, and value.Exact accepts it.
	Max json.Number `json:"max"`
	Per string      `json:"per"`
	// By gives each of its values a total of its own. It is nil for one total.
	By *expr.Expr `json:"by,omitempty"`
}

// String words the limit: "args.amount adds up to at most 5000 per day".
func (l Limit) String() string {
	text := "at most " + l.Max.String() + " calls per " + l.Per
	if l.Sum != nil {
		text = l.Sum.String() + " adds up to at most " + l.Max.String() + " per " + l.Per
	} else if l.Max == "1" {
		text = "at most 1 call per " + l.Per
	}
	if l.By != nil {
		text += " for each " + l.By.String()
	}
	return text
}

func (d *Document) readLimit(field *yamldoc.Field) *Limit {
	if !field.Mapping("sum", "max", "per", "by").Present() {
		return nil
	}
	limit := &Limit{
		Sum: d.readExpr(field.Get("sum"), expr.NumberType, callRoots),
		Per: field.Get("per").Required().OneOf(PerSession, PerDay, PerMonth),
		By:  d.readExpr(field.Get("by"), expr.KeyType, callRoots),
	}
	most := field.Get("max").Required()
	if !most.Present() {
		return limit
	}
	limit.Max = json.Number(most.Node.Text)
	switch exact := value.Exact(limit.Max); {
	case !most.Is(yamldoc.Number) || exact == nil || exact.Sign() < 0:
		most.Expected("a number that is not negative")
	case !exact.IsInt() && field.Get("sum").Missing():
		most.Expected("a whole number, since a limit without sum counts calls")
	}
	return limit
}
