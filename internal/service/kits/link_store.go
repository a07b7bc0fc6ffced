package kits

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
)

// A Link is the stored row that joins an environment to a kit.
type Link struct {
	EnvironmentID, KitID string
	// Variables is encrypted. [variables.Links] opens it.
	Variables []byte
}

// ErrUnlinked means that the environment is not linked to a kit.
var ErrUnlinked = problem.New(http.StatusNotFound, "link.not_found", "The environment is linked to no kit.")

// Of returns an environment's link and its kit, or [ErrUnlinked].
func Of(tx *db.Tx, environmentID string) (Link, Row, error) {
	link, err := db.Find[Link](tx, ErrUnlinked, "SELECT id AS environment_id, kit_id, variables FROM kit_links WHERE id = $1", environmentID)
	if err != nil {
		return Link{}, Row{}, err
	}
	kit, err := ByID(tx, link.KitID)
	return link, kit, err
}

// Save replaces the environment's link.
func (l Link) Save(tx *db.Tx) error {
	return tx.Exec("INSERT INTO kit_links (id, kit_id, variables) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET kit_id = $2, variables = $3",
		l.EnvironmentID, l.KitID, l.Variables)
}

// Delete removes the link and its variables.
func (l Link) Delete(tx *db.Tx) error {
	return tx.Exec("DELETE FROM kit_links WHERE id = $1", l.EnvironmentID)
}

// IsLinked reports whether the environment has a kit.
func (s *Service) IsLinked(env *content.EnvironmentTx) (bool, error) {
	return env.Tx.Has("SELECT 1 FROM kit_links WHERE id = $1", env.ID)
}

// A LinkedEnvironment is an environment that uses a kit.
type LinkedEnvironment struct {
	ID          string `json:"-"`
	AgentID     string `json:"-"`
	Agent       string `json:"agent" doc:"Its slug."`
	Environment string `json:"environment"`
}

func (l LinkedEnvironment) String() string { return l.Agent + "/" + l.Environment }

// Linked lists the environments that a change to the kit reaches.
func (k Row) Linked(tx *db.Tx) ([]LinkedEnvironment, error) {
	return db.All[LinkedEnvironment](tx, `SELECT e.id, e.agent_id, a.slug AS agent, e.name AS environment
		FROM kit_links l JOIN environments e ON e.id = l.id JOIN agents a ON a.id = e.agent_id
		WHERE l.kit_id = $1 ORDER BY a.slug, e.name`, k.ID)
}

// LinkedIDs lists the ids of the environments that are linked to a kit, in order.
func LinkedIDs(tx *db.Tx, kitID string) ([]string, error) {
	return db.All[string](tx, "SELECT id FROM kit_links WHERE kit_id = $1 ORDER BY id", kitID)
}

// Describe names the first few environments, for a message.
func Describe(linked []LinkedEnvironment) string {
	const most = 20
	var named []string
	for _, l := range linked[:min(len(linked), most)] {
		named = append(named, l.String())
	}
	if len(linked) > most {
		named = append(named, fmt.Sprintf("%d more", len(linked)-most))
	}
	return strings.Join(named, ", ")
}
