package cases

import (
	"context"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A token is text that the agent must say, or must not.
type token struct {
	kind    string
	wanted  bool
	text    string
	pattern *pattern // nil for plain text
}

func readReply(f stepField) step {
	f.Mapping("includes", "excludes")
	var tokens []token
	for _, key := range []string{"includes", "excludes"} {
		for _, field := range f.Get(key).OneOrMany() {
			if text := field.Str(); text != "" {
				tokens = append(tokens, token{kind: "reply." + key, wanted: key == "includes", text: text, pattern: readPattern(field)})
			} else if field.Is(yamldoc.String) {
				field.Invalidf("is empty, and so is found in any reply")
			}
		}
	}
	if len(tokens) == 0 && !f.Failed() {
		f.Invalidf("needs some text in includes or excludes")
	}
	return step{assert: func(ctx context.Context, c *conversation) []Record {
		said := assistantText(c.outcome.Messages)
		seen := "no text at all, after " + describeOutcome(c.outcome)
		if said != "" {
			seen = fmt.Sprintf("%q", cutStart(said, maxShownChars))
		}
		records := make([]Record, len(tokens))
		for i, token := range tokens {
			records[i] = token.against(ctx, said, seen)
		}
		return records
	}}
}

func (t token) against(ctx context.Context, said, seen string) Record {
	var err error
	at, shown := strings.Index(said, t.text), fmt.Sprintf("%q", t.text)
	if t.pattern != nil {
		at, err = t.pattern.index(ctx, said)
		shown = "a match for " + t.text
	}
	expected := "text with " + shown
	if !t.wanted {
		expected = "text without " + shown
	}
	if at >= 0 {
		seen = fmt.Sprintf("%q", cutStart(said[:at], maxItemChars)+cut(said[at:], 2*maxItemChars))
	}
	record := compare(at >= 0 == t.wanted, expected, seen).about(t.text).unless(err)
	record.Kind = t.kind
	return record
}

// assistantText joins all that the agent wrote for the person, drafts included.
func assistantText(messages []session.Message) string {
	var parts []string
	for _, message := range messages {
		text := message.Said
		if message.Role == model.Assistant {
			text = message.Text
		}
		if strings.TrimSpace(text) != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}
