package spend

import (
	"time"

	"github.com/archmax/archmax/internal/infra/db"
)

// ChargeKit records a settled call that a kit made outside any session, such as one that embeds its documents.
func ChargeKit(tx *db.Tx, kitID string, c Call) error {
	t := c.total()
	return tx.Exec(`INSERT INTO kit_spend AS d (kit_id, day, model, calls, unrated, estimated, input_tokens, cost)
		SELECT id, $2, $3, 1, $4, $5, $6, $7 FROM kits WHERE id = $1
		ON CONFLICT (kit_id, day, model) DO UPDATE SET calls = d.calls + 1, unrated = d.unrated + excluded.unrated,
		estimated = d.estimated + excluded.estimated, input_tokens = d.input_tokens + excluded.input_tokens, cost = d.cost + excluded.cost`,
		kitID, tx.Now.Format(time.DateOnly), c.Model, t.Unrated, t.Estimated, t.InputTokens, int64(t.Cost))
}

// KitTotal returns all that a kit has been charged.
func KitTotal(tx *db.Tx, kitID string) (sum Total, err error) {
	err = db.Each(tx, func(t Total) error {
		sum.Add(t)
		return nil
	}, "SELECT calls, unrated, estimated, input_tokens, cost FROM kit_spend WHERE kit_id = $1", kitID)
	return sum, err
}

// A KitLine is one day's calls of one kit to one model. Kit and Project are slugs.
type KitLine struct {
	Day, Kit, Project, Model string
	Total
}

// KitLines returns what an organization's kits have spent between two days, both included.
func KitLines(tx *db.Tx, organizationID, from, to string) ([]KitLine, error) {
	return db.All[KitLine](tx, `SELECT s.day, k.slug AS kit, p.slug AS project, s.model, s.calls, s.unrated, s.estimated, s.input_tokens, s.cost
		FROM kits k JOIN projects p ON p.id = k.project_id JOIN kit_spend s ON s.kit_id = k.id
		WHERE k.organization_id = $1 AND k.deleted = 0 AND s.day >= $2 AND s.day <= $3`, organizationID, from, to)
}
