package index

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
)

// A Span chooses the sessions to sum up. An empty field matches all, and From and To are days in UTC, both included.
type Span struct {
	Mode, Workflow, Commit, From, To string
	// Rollout is the number of a version, and keeps only the sessions that its rollout has placed.
	Rollout int64
}

// A Sum is the figures of the sessions in a span.
type Sum struct{ days []day }

type day struct {
	Day, Workflow string
	Commit        string `db:"commit_id"`
	Figures       db.JSON[figures]
}

// SumUp reads one row for each day, workflow and version, however many sessions they have.
func SumUp(tx *db.Tx, environmentID string, s Span) (Sum, error) {
	days, err := db.All[day](tx, `SELECT day, workflow, commit_id, figures FROM session_days WHERE environment_id = $1 AND day >= $2 AND day <= $3
		AND mode = $4 AND $5 IN ('', workflow) AND $6 IN ('', commit_id) AND CAST($7 AS BIGINT) IN (0, rollout)`,
		environmentID, s.From, cmp.Or(s.To, "~"), s.Mode, s.Workflow, s.Commit, s.Rollout)
	return Sum{days}, err
}

// A Group is the sessions that share a key. Workflow is set only where the key is a state's.
type Group struct {
	Key, Workflow string
	Figures
}

// Total gives the figures of all the sessions.
func (s Sum) Total() Figures {
	all := counts{}
	for _, d := range s.days {
		all.add(d.Figures.V[wholeSession], 1)
	}
	return all.shown()
}

// ByDay groups the sessions by the day on which they opened. Like the other groupings, it is sorted by key.
func (s Sum) ByDay() []Group { return s.by(func(d day) string { return d.Day }) }

// ByCommit groups the sessions by their version.
func (s Sum) ByCommit() []Group { return s.by(func(d day) string { return d.Commit }) }

// ByWorkflow groups the sessions by their workflow.
func (s Sum) ByWorkflow() []Group { return s.by(func(d day) string { return d.Workflow }) }

func (s Sum) by(key func(day) string) []Group {
	groups := figures{}
	for _, d := range s.days {
		groups.add(figures{key(d): d.Figures.V[wholeSession]}, 1)
	}
	var all []Group
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		all = append(all, Group{Key: name, Figures: groups[name].shown()})
	}
	return all
}

// ByState gives the sessions that entered each state. Each counts among the outcomes of only the state in which it stands.
func (s Sum) ByState() []Group { return s.byScope(statePrefix) }

// An Edge is a move from one state to another.
type Edge struct {
	Workflow string `json:"workflow"`
	From     string `json:"from"`
	To       string `json:"to"`
	Sessions int64  `json:"sessions" doc:"Those that have made this move at least once."`
}

// Edges lists the moves that the sessions have made.
func (s Sum) Edges() (edges []Edge) {
	for _, group := range s.byScope(edgePrefix) {
		from, to, _ := strings.Cut(group.Key, " ")
		edges = append(edges, Edge{group.Workflow, from, to, group.Sessions})
	}
	return edges
}

func (s Sum) byScope(prefix string) (all []Group) {
	groups := figures{}
	for _, d := range s.days {
		for scope, amounts := range d.Figures.V {
			if name, found := strings.CutPrefix(scope, prefix); found {
				groups.add(figures{d.Workflow + " " + name: amounts}, 1)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		workflow, key, _ := strings.Cut(name, " ")
		all = append(all, Group{key, workflow, groups[name].shown()})
	}
	return all
}
