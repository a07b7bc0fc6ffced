package gate

import "github.com/archmax/archmax/internal/infra/db"

// A Reach is the set of environments that a change can affect: those of an agent, or those linked to a kit.
type Reach struct{ AgentID, KitID string }

// A Place is an environment of an agent.
type Place struct{ AgentID, EnvironmentID string }

// Guarded lists the affected environments whose gates require an approval to widen permissions.
func (r Reach) Guarded(tx *db.Tx) (places []Place, err error) {
	type row struct {
		Place
		Settings db.JSON[Gate]
	}
	err = db.Each(tx, func(found row) error {
		if found.Settings.V.withDefaults().HoldsWidenings() {
			places = append(places, found.Place)
		}
		return nil
	}, `SELECT e.agent_id, g.environment_id, g.settings FROM gates g JOIN environments e ON e.id = g.environment_id
		WHERE e.agent_id = $1 OR e.id IN (SELECT id FROM kit_links WHERE kit_id = $2) ORDER BY e.id`, r.AgentID, r.KitID)
	return places, err
}
