package workflow

import (
	"errors"
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/expr"
)

// A Condition is one item of a when or a require.
type Condition struct {
	That *expr.Expr `json:"that"`
	// Else is what the model is told if That does not hold. It may be empty.
	Else string `json:"else,omitempty"`
}

// Conditions must all hold. None always hold.
type Conditions []Condition

// String returns the conditions as one expression on one line.
func (c Conditions) String() string {
	texts := make([]string, len(c))
	for i, condition := range c {
		texts[i] = strings.Join(strings.Fields(condition.That.String()), " ")
		if len(c) > 1 && (strings.Contains(texts[i], "||") || strings.Contains(texts[i], " ? ")) {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	return strings.Join(texts, " && ")
}

// What an expression sees, by where it stands.
var (
	callRoots = []string{expr.Args, expr.Vars, expr.Facts, expr.Decisions, expr.Now}
	moveRoots = []string{expr.Vars, expr.Facts, expr.Decisions, expr.Now}
	factRoots = []string{expr.Args, expr.Result}
)

// A Placed is an expression and the field that holds it.
type Placed struct {
	Expr  *expr.Expr
	Field *yamldoc.Field
}

// At returns the field, with findings pointing at one reference.
func (p Placed) At(reference expr.Reference) *yamldoc.Field { return p.Field.Within(reference.Offset) }

// readExpr returns nil for an expression that is absent or malformed.
func (d *Document) readExpr(field *yamldoc.Field, want expr.Type, roots []string) *expr.Expr {
	if !field.Present() {
		return nil
	}
	if field.Node.AfterBang {
		field.Errorf("expr.invalid", "YAML drops the ! at the start of this expression. Put the whole expression in quotes.")
		return nil
	}
	// YAML reads an expression such as true or 1 as a value of its own.
	if !field.Is(yamldoc.String) && !field.Is(yamldoc.Bool) && !field.Is(yamldoc.Number) {
		field.Expected("an expression, in quotes if it starts with a bracket or holds a colon")
		return nil
	}
	compiled, err := expr.Compile(field.Node.Text, want, roots...)
	if problem, failed := errors.AsType[*expr.CompileError](err); failed {
		field.Within(problem.Offset).Errorf("expr.invalid", "The expression is not valid: %s.", problem.Reason)
		return nil
	}
	d.Expressions = append(d.Expressions, Placed{compiled, field})
	return compiled
}

func (d *Document) readConditions(field *yamldoc.Field, roots []string) Conditions {
	var conditions Conditions
	for _, item := range someOf(field, "condition") {
		var condition Condition
		// YAML reads a ? b : c as a mapping.
		if entries := item.Entries(); len(entries) == 1 && strings.Contains(entries[0].Key, "?") {
			item.Errorf("expr.invalid", "The expression holds a colon, so it must stand in quotes.")
			continue
		}
		if item.Is(yamldoc.Mapping) {
			condition.Else = item.Mapping("that", "else").Get("else").Text()
			item = item.Get("that").Required()
		}
		if condition.That = d.readExpr(item, expr.BoolType, roots); condition.That != nil {
			conditions = append(conditions, condition)
		}
	}
	return conditions
}
