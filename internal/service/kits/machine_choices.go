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

// MachineChoices says, for each variable, whether sandbox commands receive it. They receive any variable that is not
// listed.
type MachineChoices map[string]bool

const maxMachineChoices = 1000

var variableName = regexp.MustCompile(`^` + variables.NamePattern + `$`)

// inMachines returns the kit's choices with their defaults: a variable that an MCP server uses is withheld from
// sandboxes, unless someone chose to share it.
func (k Row) inMachines() MachineChoices {
	choices := MachineChoices{}
	for _, server := range k.Tools.V.Servers {
		for _, text := range server.Headers {
			for _, match := range reference.FindAllStringSubmatch(text, -1) {
				choices[match[1]] = false
			}
		}
		for _, secret := range []string{server.ClientSecret, server.IdentitySecret} {
			if name := variableIn(secret); name != "" {
				choices[name] = false
			}
		}
	}
	maps.Copy(choices, k.Chosen)
	return choices
}

// choose applies a change to the choices. Call it before changing the tools: it also records the variables of the
// current headers, so that removing a server does not expose its secret to sandboxes.
func (k *Row) choose(change MachineChoices) error {
	before := len(k.Chosen)
	k.Chosen = k.inMachines()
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

// Scan implements sql.Scanner.
func (c *MachineChoices) Scan(stored any) error {
	return json.Unmarshal(fmt.Appendf(nil, "%s", stored), c)
}

// Value implements driver.Valuer.
func (c MachineChoices) Value() (driver.Value, error) {
	data, err := json.Marshal(c)
	return string(data), err
}
