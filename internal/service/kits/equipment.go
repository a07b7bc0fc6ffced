package kits

import (
	"errors"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
)

// Equipment is the kit, the link and the sandbox that an environment's sessions use.
type Equipment struct {
	// Link and Kit are zero if the environment is not linked to a kit.
	Link Link
	Kit  Row
	// Sandbox is the kit's sandbox if it has one, and otherwise the environment's own. Its ID is empty if neither has one.
	Sandbox sandboxes.Sandbox
}

// EquipmentOf reads an environment's equipment.
func EquipmentOf(tx *db.Tx, environmentID string) (Equipment, error) {
	link, kit, err := Of(tx, environmentID)
	if err != nil && !errors.Is(err, ErrUnlinked) {
		return Equipment{}, err
	}
	return Equipment{Link: link, Kit: kit}.withSandbox(tx, environmentID)
}

// EquipmentWith returns the equipment that an environment would have with a given kit, or with none if kitID is empty.
// It includes no link, and so no link's variables.
func EquipmentWith(tx *db.Tx, environmentID, kitID string) (equipment Equipment, err error) {
	if kitID != "" {
		if equipment.Kit, err = ByID(tx, kitID); err != nil {
			return equipment, err
		}
	}
	return equipment.withSandbox(tx, environmentID)
}

func (e Equipment) withSandbox(tx *db.Tx, environmentID string) (_ Equipment, err error) {
	if e.Kit.ID != "" {
		e.Sandbox, err = sandboxes.Owner{KitID: e.Kit.ID}.Sandbox(tx)
		if err != nil {
			return e, err
		}
	}
	if e.Sandbox.ID == "" {
		e.Sandbox, err = sandboxes.Owner{EnvironmentID: environmentID}.Sandbox(tx)
	}
	return e, err
}
