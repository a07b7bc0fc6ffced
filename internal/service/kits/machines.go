package kits

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

const maxMachineChoices = 1000

var variableName = regexp.MustCompile(`^` + variables.NamePattern + `$`)

// MachineChoices says by a variable's name whether machines get it. They get one that it does not name.
type MachineChoices map[string]bool

// Scan implements sql.Scanner.
func (c *MachineChoices) Scan(stored any) error {
	return json.Unmarshal(fmt.Appendf(nil, "%s", stored), c)
}

// Value implements driver.Valuer.
func (c MachineChoices) Value() (driver.Value, error) {
	data, err := json.Marshal(c)
	return string(data), err
}

// InMachines gives the kit's choices, with false for each variable of an MCP header that has none.
func (k Kit) InMachines() MachineChoices {
	choices := MachineChoices{}
	for _, server := range k.Tools.V.Servers {
		for _, text := range server.Headers {
			for _, match := range reference.FindAllStringSubmatch(text, -1) {
				choices[match[1]] = false
			}
		}
	}
	maps.Copy(choices, k.Chosen)
	return choices
}

// Choose records choices. Call it before the tools change: it also records the
// variables of today's headers, so that removing a server does not hand its secret to the machines.
func (k *Kit) Choose(change MachineChoices) error {
	before := len(k.Chosen)
	k.Chosen = k.InMachines()
	for name, shared := range change {
		if len(name) > 128 || !variableName.MatchString(name) {
			return problem.Invalid("variable.invalid", "inMachines names %.200q, which is not a variable's name such as CRM_TOKEN.", name)
		}
		k.Chosen[name] = shared
	}
	if len(change) > 0 && len(k.Chosen) > max(before, maxMachineChoices) {
		return problem.TooLarge("inMachines names at most %d variables.", maxMachineChoices)
	}
	return nil
}
