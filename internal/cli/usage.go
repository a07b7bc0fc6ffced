package cli

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/archmax/archmax"
)

// usageLine leaves out the counts that are zero and a cost that is unknown.
func usageLine(usage archmax.Usage) string {
	line := "tokens in " + humanize.Comma(usage.InputTokens) + " · out " + humanize.Comma(usage.OutputTokens)
	if usage.CacheReadTokens > 0 {
		line += " · cache read " + humanize.Comma(usage.CacheReadTokens)
	}
	if usage.CacheCreationTokens > 0 {
		line += " · cache write " + humanize.Comma(usage.CacheCreationTokens)
	}
	if usage.CostUSD != nil {
		line += fmt.Sprintf(" · $%.4f", *usage.CostUSD)
	}
	return line
}

// footer prints what the flow's model calls used, if any of them said.
func (f *flow) footer() {
	if f.usage != nil {
		f.screen.gap()
		f.screen.hang(nil, dim(usageLine(*f.usage)))
	}
}
