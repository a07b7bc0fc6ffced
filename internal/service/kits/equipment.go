package kits

import (
	"cmp"
	"errors"
	"maps"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// An Equipment is what an environment has beside its files.
type Equipment struct {
	// link and kit are zero without a link.
	Link Link
	Kit  Row
	// sandbox is the kit's if that has one, and else the environment's own. It may have no ID.
	Sandbox sandboxes.Sandbox
}

func EquipmentOf(tx *db.Tx, environmentID string) (equipment Equipment, err error) {
	if equipment.Link, equipment.Kit, err = Of(tx, environmentID); err != nil && !errors.Is(err, ErrUnlinked) {
		return equipment, err
	}
	return equipment.withSandbox(tx, environmentID)
}

// EquipmentWith is what an environment would have with another kit, or with none.
func EquipmentWith(tx *db.Tx, environmentID, kitID string) (equipment Equipment, err error) {
	if kitID != "" {
		if equipment.Kit, err = ByID(tx, kitID); err != nil {
			return equipment, err
		}
	}
	return equipment.withSandbox(tx, environmentID)
}

func (equipment Equipment) withSandbox(tx *db.Tx, environmentID string) (_ Equipment, err error) {
	if equipment.Kit.ID != "" {
		equipment.Sandbox, err = sandboxes.Owner{KitID: equipment.Kit.ID}.Sandbox(tx)
	}
	if err == nil && equipment.Sandbox.ID == "" {
		equipment.Sandbox, err = sandboxes.Owner{EnvironmentID: environmentID}.Sandbox(tx)
	}
	return equipment, err
}

// Variables lets the link beat the kit, and the kit beat the sandbox.
func (s *Service) Variables(equipment Equipment) (variables.Set, error) {
	ofSandbox, bad := variables.Sandboxes.Open(s.Vault, equipment.Sandbox.ID, equipment.Sandbox.Variables)
	ofKit, worse := variables.Kits.Open(s.Vault, equipment.Kit.ID, equipment.Kit.Variables)
	ofLink, err := variables.Links.Open(s.Vault, equipment.Link.EnvironmentID, equipment.Link.Variables)
	return variables.Merge(ofSandbox, ofKit, ofLink), cmp.Or(bad, worse, err)
}

// VariablesForMachine is variables without those of the kit and the link that the
// kit keeps from machines, where any command could print them. The sandbox's own always stay.
func (s *Service) VariablesForMachine(equipment Equipment) (variables.Set, error) {
	ofSandbox, sandboxErr := variables.Sandboxes.Open(s.Vault, equipment.Sandbox.ID, equipment.Sandbox.Variables)
	all, err := s.Variables(equipment)
	choices := equipment.Kit.InMachines()
	maps.DeleteFunc(all, func(name, _ string) bool {
		shared, chosen := choices[name]
		return chosen && !shared
	})
	return variables.Merge(ofSandbox, all), cmp.Or(sandboxErr, err)
}
