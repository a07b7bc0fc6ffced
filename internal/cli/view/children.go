package view

import (
	"fmt"

	"github.com/archmax/archmax"
)

// Children says how a session's sub-workflows and started sessions stand, and what they cost. It is empty if there are none.
func Children(c archmax.Children) string {
	if c.Total == 0 {
		return ""
	}
	text := fmt.Sprint(c.Total)
	if c.Failed > 0 {
		text += fmt.Sprintf(", %d failed", c.Failed)
	}
	if c.Open > 0 {
		text += fmt.Sprintf(", %d open", c.Open)
	}
	if usage := c.Usage; usage != nil && usage.CostUSD != nil {
		text += fmt.Sprintf(", $%.4f", *usage.CostUSD)
	} else if usage != nil {
		text += fmt.Sprintf(", %d tokens", usage.InputTokens+usage.OutputTokens)
	}
	return text
}
