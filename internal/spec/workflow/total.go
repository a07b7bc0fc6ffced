package workflow

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/expr"
)

// TotalID identifies the total of a rule that has a Limit, across versions of the workflow. It depends only on what is
// counted, so a total goes on when max, the rule's place, its other keys or its spacing change. It is a stored format.
func (i Invariant) TotalID() string {
	var when []string
	for _, condition := range i.When {
		when = appendClauses(when, expr.Tree(condition.That))
	}
	asSet := func(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
	hash := sha256.Sum256(value.JSON([]any{i.Tool, asSet(i.Paths), asSet(when), standardText(i.Limit.Sum), standardText(i.Limit.By), i.Limit.Per}))
	return hex.EncodeToString(hash[:12])
}

// appendClauses splits at &&, so that a list of conditions and their conjunction count the same calls.
func appendClauses(texts []string, node *expr.Node) []string {
	if node.Op != expr.And {
		return append(texts, node.Text)
	}
	for _, operand := range node.Args {
		texts = appendClauses(texts, operand)
	}
	return texts
}

func standardText(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	return expr.Tree(e).Text
}

// Period names the UTC day or month that a moment lies in, such as 2026-01-31 or 2026-01. It is empty for a limit per session.
func (l Limit) Period(now time.Time) string {
	switch l.Per {
	case PerDay:
		return now.UTC().Format(time.DateOnly)
	case PerMonth:
		return now.UTC().Format("2006-01")
	}
	return ""
}
