package workflow

import (
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/expr"
)

// A Fact is a tool's result that the runtime keeps for the session.
type Fact struct {
	Name string
	// From and OutdatedBy hold the exact names of tools.
	From, OutdatedBy []string
	// Value is nil to keep the whole result. It and Key see args and result.
	Value *expr.Expr
	// Key is nil for a fact with one value.
	Key *expr.Expr
	// Once keeps the first value, of each entry if there is a Key. It excludes OutdatedBy and MaxAge.
	Once bool
	// MaxAge is 0 for a value that does not expire.
	MaxAge time.Duration
}

// Fact returns nil for a name that the workflow lacks.
func (w *Workflow) Fact(name string) *Fact {
	for _, fact := range w.Facts {
		if fact.Name == name {
			return fact
		}
	}
	return nil
}

func (p *parser) readFacts(block *yamldoc.Field) {
	for _, field := range block.Mapping().Entries() {
		if !value.ValidName(field.Key) {
			field.AtKey().Errorf("fact.invalid", "%s cannot name a fact (%s).", yamldoc.Quote(field.Key), value.NameRule)
		}
		field.Mapping("from", "value", "key", "once", "outdatedBy", "maxAge")
		fact := &Fact{
			Name:       field.Key,
			From:       readToolNames(field.Get("from").Required()),
			OutdatedBy: readToolNames(field.Get("outdatedBy")),
			Value:      p.readExpr(field.Get("value"), expr.AnyType, factRoots),
			Key:        p.readExpr(field.Get("key"), expr.KeyType, factRoots),
			MaxAge:     readDuration(field.Get("maxAge")),
		}
		fact.Once, _ = field.Get("once").Bool()
		if fact.Once && (fact.OutdatedBy != nil || fact.MaxAge > 0) {
			field.Get("once").Errorf("fact.invalid", "The fact %s keeps its first value for the whole session, so it cannot have outdatedBy or maxAge.", yamldoc.Quote(fact.Name))
		}
		p.w.Facts = append(p.w.Facts, fact)
	}
}

// readToolNames refuses globs, which would silently match no tool.
func readToolNames(list *yamldoc.Field) []string {
	var names []string
	for _, item := range someOf(list, "tool") {
		name, ok := readValid(item, func(name string) bool { return name != "" && !strings.ContainsAny(name, "*?[]{} \t\n") }, "a tool's exact name")
		if ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
