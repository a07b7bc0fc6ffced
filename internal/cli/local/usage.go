package local

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/term"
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

// footer prints the tokens and the cost of the run's model calls, if the model reported any.
func (p *progress) footer() {
	if p.usage != nil {
		p.screen.BlankLine()
		p.screen.Paragraph(nil, term.Dim(usageLine(*p.usage)))
	}
}
