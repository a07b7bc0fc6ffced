package insights

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A StatsQuery chooses sessions, and what to group them by. By default those are all production sessions, by day.
type StatsQuery struct{ By, From, To, Mode, Workflow, Commit string }

// Stats sums up sessions.
type Stats struct {
	Total index.Figures `json:"total"`
	Items []StatsItem   `json:"items" nullable:"false"`
	Edges []index.Edge  `json:"edges,omitempty" doc:"With by=state, the moves between the states."`
}

// A StatsItem is the sessions that share a key.
type StatsItem struct {
	Key      string `json:"key" doc:"The day on which they opened, their version's commit, their workflow, or a state that they entered."`
	Version  int64  `json:"version,omitempty" doc:"With by=version, its number."`
	Workflow string `json:"workflow,omitempty" doc:"With by=state, the state's."`
	index.Figures
}

func (q StatsQuery) check() error {
	for _, day := range []string{q.From, q.To} {
		if _, err := time.Parse(time.DateOnly, day); day != "" && err != nil {
			return problem.Invalid("input.invalid", "from and to are days in UTC, such as 2026-01-31.")
		}
	}
	return index.OneOf("by", q.By, "day", "version", "workflow", "state")
}

// Stats gives the figures of an environment's sessions, those that have been deleted included.
func (s *Service) Stats(ctx context.Context, ref *content.EnvironmentRef, q StatsQuery) (Stats, error) {
	if err := q.check(); err != nil {
		return Stats{}, err
	}
	return content.ReadIndexed(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Stats, error) {
		chosen := index.Query{Mode: cmp.Or(q.Mode, sessions.Production), Commit: q.Commit}
		if _, err := env.CheckQuery(&chosen); err != nil {
			return Stats{}, err
		}
		sum, err := index.SumUp(env.Tx, env.ID, index.Span{Mode: chosen.Mode, Workflow: q.Workflow, Commit: chosen.Commit, From: q.From, To: q.To})
		if err != nil {
			return Stats{}, err
		}
		stats := Stats{Total: sum.Total(), Items: []StatsItem{}}
		groups := map[string]func() []index.Group{"day": sum.ByDay, "version": sum.ByCommit, "workflow": sum.ByWorkflow, "state": sum.ByState}
		for _, group := range groups[cmp.Or(q.By, "day")]() {
			stats.Items = append(stats.Items, StatsItem{Key: group.Key, Workflow: group.Workflow, Figures: group.Figures})
		}
		switch q.By {
		case "state":
			stats.Edges = sum.Edges()
		case "version":
			err = numberVersions(env, stats.Items)
		}
		return stats, err
	})
}

// numberVersions also sorts the items, oldest version first. Testing sessions have no version, and get the key draft.
func numberVersions(env *content.EnvironmentTx, items []StatsItem) error {
	numbers, err := env.History.Numbers()
	for i := range items {
		var commit git.Hash
		_ = commit.UnmarshalText([]byte(items[i].Key)) // The index wrote it.
		if items[i].Version = numbers[commit]; commit.IsZero() {
			items[i].Key = "draft"
		}
	}
	slices.SortFunc(items, func(a, b StatsItem) int { return cmp.Compare(a.Version, b.Version) })
	return err
}
