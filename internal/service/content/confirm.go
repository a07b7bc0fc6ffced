package content

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// RequireConfirmation refuses a change that has effects on production, unless the caller has confirmed it. It records a
// confirmed change in the audit log, with the target of entry.
func RequireConfirmation(tx *db.Tx, caller *identity.Caller, entry audit.Entry, effects Effects) error {
	if len(effects) == 0 {
		return nil
	}
	if !caller.Confirmed {
		return problem.Conflict(CodeUnconfirmed, "This changes production at once, so it needs your confirmation. %s", effects)
	}
	entry.Action, entry.Detail = "production.confirm", effects.String()
	return caller.Audit(tx, entry)
}

// CodeUnconfirmed is the error code for a change that needs confirmation. The client repeats the request with its
// confirmation, which sets [identity.Caller.Confirmed].
const CodeUnconfirmed = "change.unconfirmed"

// Effects says what an unversioned change does to production. It maps a clause, such as
// "the variable TOKEN would be deleted", to the environments where that happens.
type Effects map[string][]string

// Add records an effect in an environment. The format and its arguments make the clause.
func (e Effects) Add(environment, format string, args ...any) {
	if clause := fmt.Sprintf(format, args...); !slices.Contains(e[clause], environment) {
		e[clause] = append(e[clause], environment)
	}
}

// String describes the effects with one sentence for each clause.
func (e Effects) String() string {
	const most = 20
	var sentences []string
	for _, clause := range slices.Sorted(maps.Keys(e)) {
		if len(sentences) == most {
			sentences = append(sentences, fmt.Sprintf("There are %d more changes.", len(e)-most))
			break
		}
		sentences = append(sentences, "In "+lists.Enumerate(e[clause])+", "+clause+".")
	}
	return strings.Join(sentences, " ")
}
