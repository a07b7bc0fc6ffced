package gate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/resources"
)

// surroundings is a snapshot of what an environment's sessions can use apart from its own files. It holds no secret.
//
// Candidates store a digest of its JSON. Renaming or reordering a field here or in kitAccess would void them.
type surroundings struct {
	// Line has the ids of the ancestors, nearest first, up to the first one whose gate needs approvals.
	Line []string
	// Inherited has the hash of each inherited connection's file, by slug. Unjudged has only the connections that come
	// from ancestors below that first gate. Nobody has had to approve those.
	Inherited, Unjudged map[string]git.Hash
	// Holders maps the name of each credential that a connection uses to the id of the environment that has it.
	// Sign-ins are among them.
	Holders map[string]string
	Kit     kitAccess
	// Outsiders has the ids of the agent's other environments that share the kit and are not descendants. They can use the
	// kit's secrets, and the gate cannot hold them.
	Outsiders []string
	// Documents has the hash of each inherited openapi connection's document, by slug.
	Documents map[string]git.Hash `json:",omitempty"`
}

// kitAccess is what a kit, or an environment's own terminal, gives to sessions.
type kitAccess struct {
	KitID string
	Tools kits.Tools
	// Sandbox is nil if there is none.
	Sandbox *sandboxes.Settings
	Archive string
	// Variables has the names of the variables that sandbox commands receive.
	Variables []string
	// EmbeddingURL is left out when it is empty, which keeps the digests of kits without a model.
	EmbeddingURL string `json:",omitempty"`
}

// digest returns the SHA-256 hash of a value's JSON.
func digest(of any) string { return fmt.Sprintf("%x", sha256.Sum256(value.JSON(of))) }

// surroundingsOf takes a snapshot of the environment's surroundings.
func (s *Service) surroundingsOf(env *content.EnvironmentTx) (now surroundings, err error) {
	now = surroundings{Inherited: map[string]git.Hash{}, Unjudged: map[string]git.Hash{}, Holders: map[string]string{}, Documents: map[string]git.Hash{}}
	judged := false
	for _, e := range env.Family.Ancestors(env.Environment) {
		if !judged {
			gate, err := gateOf(env.Tx, e.ID)
			if err != nil {
				return now, err
			}
			now.Line = append(now.Line, e.ID)
			judged = gate.needsApproval()
		}
		ancestor, err := env.Load(e)
		if err != nil {
			return now, err
		}
		connections, err := s.Content.ConnectionsIn(ancestor.Published())
		if err != nil {
			return now, err
		}
		for slug, c := range connections {
			if _, shadowed := now.Inherited[slug]; shadowed {
				continue
			}
			now.Inherited[slug] = c.Hash
			if c.Spec != "" {
				now.Documents[slug] = c.Document
			}
			if !judged {
				now.Unjudged[slug] = c.Hash
			}
		}
	}
	res, err := resources.For(env, env.Published())
	if err != nil {
		return now, err
	}
	for _, c := range res.Connections {
		for _, name := range c.Credentials() {
			if credential, held := res.Credentials[name]; held {
				now.Holders[name] = credential.EnvironmentID
			}
		}
	}
	for slug, holder := range res.SignIns {
		now.Holders["(the sign-in of "+slug+")"] = holder
	}
	if now.Outsiders, err = outsidersWith(env, res.Kit.ID); err != nil {
		return now, err
	}
	now.Kit, err = s.kitAccessOf(res.Equipment)
	return now, err
}

// outsidersWith lists the agent's environments that are linked to the kit, apart from env and its descendants.
func outsidersWith(env *content.EnvironmentTx, kitID string) ([]string, error) {
	linked, err := kits.LinkedIDs(env.Tx, kitID)
	return lists.Filter(linked, func(id string) bool {
		e, ofAgent := env.Family.ByID(id)
		return ofAgent && id != env.ID && !env.IsAncestorOf(&content.EnvironmentTx{Environment: e})
	}), err
}

func (s *Service) kitAccessOf(equipment kits.Equipment) (kitAccess, error) {
	reach := kitAccess{KitID: equipment.Kit.ID, Tools: equipment.Kit.Tools.V, EmbeddingURL: equipment.Kit.EmbeddingURL}
	if equipment.Sandbox.ID == "" {
		return reach, nil
	}
	variables, err := s.Kits.VariablesForMachine(equipment)
	reach.Sandbox, reach.Archive, reach.Variables = &equipment.Sandbox.Settings.V, equipment.Sandbox.Archive, slices.Sorted(maps.Keys(variables))
	return reach, err
}

// bindToKit adds a digest of the kit to a candidate that links or unlinks one. An approval then holds only for the kit
// as it was reviewed.
func (s *Service) bindToKit(env *content.EnvironmentTx, c *Candidate) error {
	if c.Content.KitID == c.Base.KitID {
		return nil
	}
	equipment, err := kits.EquipmentWith(env.Tx, env.ID, c.Content.KitID)
	if err != nil {
		return err
	}
	kit, err := s.kitAccessOf(equipment)
	if err != nil {
		return err
	}
	c.After = digest(kit)
	return nil
}
