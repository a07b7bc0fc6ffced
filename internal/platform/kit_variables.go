package platform

import (
	"cmp"
	"maps"

	"github.com/archmax/archmax/internal/service/kits/variables"
)

// variablesForMachine is variables without those of the kit and the link that the
// kit keeps from machines, where any command could print them. The sandbox's own always stay.
func (p *Platform) variablesForMachine(o outfit) (variables.Set, error) {
	ofSandbox, sandboxErr := variables.Sandboxes.Open(p.vault, o.sandbox.ID, o.sandbox.Variables)
	all, err := p.variables(o)
	choices := o.kit.InMachines()
	maps.DeleteFunc(all, func(name, _ string) bool {
		shared, chosen := choices[name]
		return chosen && !shared
	})
	return variables.Merge(ofSandbox, all), cmp.Or(sandboxErr, err)
}
