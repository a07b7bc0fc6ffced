package kits

import (
	"maps"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// Variables decrypts all of the equipment's variables. The link's override the kit's, which override the sandbox's.
func (s *Service) Variables(equipment Equipment) (variables.Set, error) {
	ofSandbox, err := variables.Sandboxes.Open(s.Vault, equipment.Sandbox.ID, equipment.Sandbox.Variables)
	if err != nil {
		return nil, err
	}
	ofKit, err := variables.Kits.Open(s.Vault, equipment.Kit.ID, equipment.Kit.Variables)
	if err != nil {
		return nil, err
	}
	ofLink, err := variables.Links.Open(s.Vault, equipment.Link.EnvironmentID, equipment.Link.Variables)
	if err != nil {
		return nil, err
	}
	return variables.Merge(ofSandbox, ofKit, ofLink), nil
}

// VariablesForMachine returns the variables that sandbox commands receive. Any command could print them, so it leaves
// out the kit's and the link's values of the variables that the kit withholds. The sandbox's own are never withheld.
func (s *Service) VariablesForMachine(equipment Equipment) (variables.Set, error) {
	ofSandbox, err := variables.Sandboxes.Open(s.Vault, equipment.Sandbox.ID, equipment.Sandbox.Variables)
	if err != nil {
		return nil, err
	}
	all, err := s.Variables(equipment)
	if err != nil {
		return nil, err
	}
	for name, shared := range equipment.Kit.inMachines() {
		if !shared {
			delete(all, name)
		}
	}
	return variables.Merge(ofSandbox, all), nil
}

// changeVariables decrypts a row's variables, applies a change to them, and returns them encrypted again. apply is
// [variables.Set.With] or [variables.Set.Only].
func (s *Service) changeVariables(tx *db.Tx, table variables.Table, id string, sealed []byte, change variables.Change,
	apply func(variables.Set, variables.Change) (variables.Set, error),
) (_ []byte, changed bool, err error) {
	before, err := table.Open(s.Vault, id, sealed)
	if err != nil {
		return nil, false, err
	}
	after, err := apply(before, change)
	if err != nil || maps.Equal(before, after) {
		return sealed, false, err
	}
	sealed, err = table.Seal(tx, s.Vault, id, after)
	return sealed, true, err
}
