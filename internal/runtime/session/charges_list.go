package session

import (
	"encoding/json"
	"slices"
)

// Totals lists the totals of a limit per session, as [TotalsStore] describes.
func (c *Charges) Totals(key TotalKey, most int) ([]Total, error) {
	byValue := map[string]json.Number{}
	for other, used := range c.used {
		if other.Workflow == key.Workflow && other.Limit == key.Limit && (key.By == "" || other.By == key.By) {
			byValue[other.By] = used
		}
	}
	return Largest(byValue, most), nil
}

// WorkflowsWith lists the root session's own workflow, followed by each sub-workflow that it has a total for.
func (c *Charges) WorkflowsWith(own string) []string {
	slugs := []string{own}
	for key := range c.used {
		if !slices.Contains(slugs, key.Workflow) {
			slugs = append(slugs, key.Workflow)
		}
	}
	slices.Sort(slugs[1:])
	return slugs
}
