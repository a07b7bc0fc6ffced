package policy

import (
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A guard is one condition of a grant or a denial, such as "iban matches GB*".
//
// Decide, the prompt, approvals, validate, verify and diff all use guards through this
// interface. To add a kind, parse it in workflow/guard.go, implement guard and matcher
// in a file of its own, and construct it in guardsOf.
type guard interface {
	// resolve fills in the variables for calls of one tool. If a variable is unusable,
	// it returns the error along with a matcher that is good for wording only.
	resolve(tool Tool, variables map[string]any) (matcher, error)
	// references lists the variables that the guard reads. An approval freezes them.
	references() []dependency

	// key names what the guard is about. Only guards with the same key are compared.
	key() string
	// within reports whether outer holds for every call that this guard holds for,
	// whatever the variables are. It must say no if it cannot tell.
	within(outer guard, in entryKind) bool
	// source is the same for two guards with one key only if they are written alike.
	source() string
	// String words the guard as it is written, for a person who reviews a change.
	String() string
}

// A matcher is a guard with its variables filled in. When it is in doubt about
// a call, admits says no and denies says yes, so that the call is refused.
type matcher interface {
	// admits reports whether the call meets the guard of a grant.
	admits(call *Call) bool
	// denies reports whether the call meets the guard of a denial.
	denies(call *Call) bool
	// concerns reports whether the call has the argument that the guard looks at.
	concerns(call *Call) bool
	// describe words the guard for the model. several is what to call the
	// tool's path arguments if it has more than one, such as "every path".
	describe(tool Tool, several string) string
}

// An explainer is a matcher with rules that its description does not show. Each method may return "".
type explainer interface {
	// rule is added to a grant's line in the prompt.
	rule() string
	// whyNotAdmitted and whyDenied are added to a refusal, and start with a space.
	whyNotAdmitted(call *Call) string
	whyDenied(call *Call) string
}

// A dependency is a variable that a guard reads.
type dependency struct {
	path value.Path
	// usedIn is the text of the part of the guard that reads it.
	usedIn string
}

// An entryKind says where two guards that are being compared stand.
type entryKind struct {
	tool   string
	denial bool
}

// guardsOf builds an entry's guards. Its "paths" guard, if it has one, comes first.
func guardsOf(written workflow.ToolEntry) (guards []guard) {
	if len(written.Paths) > 0 {
		guards = append(guards, newGlobGuard(nil, written.Paths))
	}
	for _, arg := range written.Args {
		guards = append(guards, newGlobGuard(strings.Split(arg.Name, "."), arg.Globs))
	}
	return guards
}

// References lists the variables that an entry's guards read.
func References(written workflow.ToolEntry) (paths []value.Path) {
	for _, g := range guardsOf(written) {
		for _, read := range g.references() {
			paths = append(paths, read.path)
		}
	}
	return paths
}

// Conditions words each of an entry's guards as it is written.
func Conditions(written workflow.ToolEntry) (conditions []string) {
	for _, g := range guardsOf(written) {
		conditions = append(conditions, g.String())
	}
	return conditions
}

// Spelling is the same for two entries only if they are written alike.
func Spelling(written workflow.ToolEntry) string {
	parts := []string{written.Tool, written.Connection, askSpelling(written.Ask)}
	for _, g := range guardsOf(written) {
		parts = append(parts, g.key(), g.source())
	}
	return string(value.JSON([][]string{parts, written.When.Sources()}))
}

// explain returns the first answer that one of the matchers has to a question.
func explain(matchers []matcher, ask func(explainer) string) string {
	for _, m := range matchers {
		if e, ok := m.(explainer); ok {
			if answer := ask(e); answer != "" {
				return answer
			}
		}
	}
	return ""
}
