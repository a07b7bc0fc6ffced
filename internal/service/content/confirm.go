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

// CodeUnconfirmed is the code of the refusal that [Caller.Confirmed] overrules.
const CodeUnconfirmed = "change.unconfirmed"

// Effects says what an unversioned change does to production. It maps a clause, such as
// "the variable TOKEN would be deleted", to the environments where that happens.
type Effects map[string][]string

func (e Effects) Add(environment, format string, args ...any) {
	if clause := fmt.Sprintf(format, args...); !slices.Contains(e[clause], environment) {
		e[clause] = append(e[clause], environment)
	}
}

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

// RequireConfirmation refuses a change that has effects, unless the caller has confirmed it.
// A confirmed one goes in the audit log, under the entry's target.
func RequireConfirmation(tx *db.Tx, caller *identity.Caller, entry audit.Entry, e Effects) error {
	if len(e) == 0 {
		return nil
	}
	if !caller.Confirmed {
		return problem.Conflict(CodeUnconfirmed, "This changes production at once, so it needs your confirmation. %s", e)
	}
	entry.Action, entry.Detail = "production.confirm", e.String()
	return caller.Audit(tx, entry)
}

func (env *EnvironmentTx) AuditEntry() audit.Entry {
	return audit.Entry{AgentID: env.Agent.ID, Target: env.Agent.Slug + "/" + env.Name}
}
