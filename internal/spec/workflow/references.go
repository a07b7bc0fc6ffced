package workflow

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/expr"
)

var (
	decisionKeys = []string{"edge", "by", "fields"}
	// decisionEdges are the values of a decision's edge.
	decisionEdges = append(slices.Clone(edgeTypes), "timeout", "")
)

// checkReferences finds the facts and decisions that expressions name and the workflow lacks. These errors stop
// it from loading, because a denial such as has(facts.flaged) would otherwise never apply.
func (d *Document) checkReferences(expressions []Placed) {
	if len(expressions) == 0 {
		return
	}
	facts, names, humans := map[string]bool{}, []string{}, d.Partial.humanStates()
	for _, fact := range d.Partial.Facts {
		facts[fact.Name], names = true, append(names, fact.Name)
	}
	block := d.root.Get("facts")
	for _, placed := range expressions {
		for _, reference := range expr.References(placed.Expr) {
			switch name := reference.Name(); {
			case name == "":
			case reference.Root == expr.Facts && !facts[name] && (block.Missing() || block.Is(yamldoc.Mapping)):
				placed.At(reference).Errorf("fact.unknown", "The expression reads the fact %s, which the workflow does not declare under facts. %s",
					yamldoc.Quote(name), yamldoc.Choices{Got: name, Label: "Facts", Valid: names})
			case reference.Root == expr.Decisions:
				d.checkDecisionReference(placed, reference, humans)
			}
		}
		if placed.Expr.Reads(expr.Decisions) {
			checkEdgeNames(placed, expr.Tree(placed.Expr))
		}
	}
}

func (d *Document) checkDecisionReference(placed Placed, reference expr.Reference, humans []string) {
	path, state := reference.Path, d.Partial.State(reference.Name())
	switch {
	case state == nil || state.Type != Human && state.Type != "":
		placed.At(reference).Errorf("state.undefined", "The expression reads the decision at %s, which is not a human state. %s",
			yamldoc.Quote(path[0]), yamldoc.Choices{Got: path[0], Label: "Human states", Valid: humans})
	case len(path) > 1 && !slices.Contains(decisionKeys, path[1]):
		placed.At(reference).Errorf("expr.invalid", "A decision has no key %s. %s", yamldoc.Quote(path[1]), yamldoc.Choices{Got: path[1], Label: "Keys", Valid: decisionKeys})
	case len(path) > 2 && path[1] == "fields":
		var fields []string
		for _, field := range state.Fields {
			fields = append(fields, field.Name)
		}
		if !slices.Contains(fields, path[2]) {
			placed.At(reference).Errorf("expr.invalid", "State %s has no field %s. %s",
				yamldoc.Quote(state.Slug), yamldoc.Quote(path[2]), yamldoc.Choices{Got: path[2], Label: "Fields", Valid: fields})
		}
	}
}

// checkEdgeNames finds a comparison such as decisions.manager.edge == 'approved', which can never hold.
func checkEdgeNames(placed Placed, node *expr.Node) {
	for i, operand := range node.Args {
		checkEdgeNames(placed, operand)
		if node.Op != expr.Equal && node.Op != expr.NotEqual || len(operand.References) != 1 || !strings.HasSuffix(operand.Text, ".edge") {
			continue
		}
		reference := operand.References[0]
		if name, ok := node.Args[1-i].Value.(string); ok && reference.Root == expr.Decisions && len(reference.Path) == 2 && !slices.Contains(decisionEdges, name) {
			placed.At(reference).Errorf("expr.invalid", "A decision's edge is the type of the chosen transition, so it is never %s. %s",
				yamldoc.Quote(name), yamldoc.Choices{Got: name, Label: "Edges", Valid: decisionEdges[:len(decisionEdges)-1]})
		}
	}
}
