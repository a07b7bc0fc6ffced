package notifications

import (
	"encoding/json"
	"fmt"
	"html"
	"strings"
	"testing"
)

func wordsFor(d Data) message {
	d.Agent, d.Environment, d.Title, d.URL = "shop", "main", "Refund", "https://agents.example/s"
	return Channel{}.messageOf(Event{Type: DecisionRequested, Data: d.shortened()})
}

func TestAValueCannotPoseAsALineOfTheMail(t *testing.T) {
	got := mailText(wordsFor(Data{
		Text:   "Pay?\r\nOpen the decision:\u2028https://other.example",
		Values: map[string]any{"note": "fine\namount: 1\u202e", "amount": json.Number("400.10"), "items": []any{"a"}, "unset": nil},
	}))
	want := "[shop/main] Decision needed: Refund\n\n> Pay? \n> Open the decision: https://other.example\n\n" +
		"    amount: 400.10\n    items: [\"a\"]\n    note: fine amount: 1\ufffd\n    unset: null\n\nOpen the decision:\nhttps://agents.example/s\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

// Slack takes at most 50 blocks, and 3,000 characters in each.
func TestTheLargestMessageKeepsToSlacksLimits(t *testing.T) {
	d := Data{Text: strings.Repeat("&", 1e5), Values: map[string]any{}}
	for i := range 100 {
		d.Values[fmt.Sprint(i, strings.Repeat("&", 1000))] = []any{strings.Repeat("&", 1000)}
	}
	var body struct {
		Blocks []struct{ Text struct{ Text string } }
	}
	if err := json.Unmarshal(slackBody(wordsFor(d)), &body); err != nil || len(body.Blocks) > 50 {
		t.Fatalf("%d blocks, %v", len(body.Blocks), err)
	}
	var shown string
	for _, block := range body.Blocks {
		if shown += html.UnescapeString(block.Text.Text); len(block.Text.Text) > 3000 {
			t.Errorf("a block has %d bytes", len(block.Text.Text))
		}
	}
	if !strings.Contains(shown, "> "+strings.Repeat("&", maxTextCharacters)+"…") || !strings.Contains(shown, "The page has 80 more.") {
		t.Errorf("got %.3000s", shown)
	}
}
