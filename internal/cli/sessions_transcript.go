package cli

import (
	"context"
	"strings"
	"time"

	"github.com/archmax/archmax"
)

// showTranscript shortens tool calls and their results; the JSON has them whole.
func (a *app) showTranscript(ctx context.Context, id string, asJSON bool) error {
	transcript, err := a.archive().Transcript(ctx, id)
	if err != nil {
		return err
	}
	if asJSON {
		a.out.json(transcript)
		return nil
	}
	a.out.line(bold("Conversation"))
	state := ""
	for _, message := range transcript.Messages {
		if message.State != state && message.Role != "tool" {
			state = message.State
			a.out.line(cyan("● "), bold(oneLine(state)))
		}
		a.showMessage(message)
	}
	a.out.heading("Trail")
	a.showTrail(transcript.Trail)
	return nil
}

func (a *app) showMessage(message archmax.TranscriptMessage) {
	say := func(speaker span, text string) {
		if text = strings.TrimSpace(text); text != "" {
			a.out.hangIn(rail, row{speaker}, plain(text))
		}
	}
	switch message.Role {
	case "user":
		say(green("user     "), message.Text)
	case "assistant":
		say(cyan("agent    "), message.Text)
		for _, call := range message.ToolCalls {
			a.out.hangIn(rail, row{dim("call     ")}, plain(call.Name), aside(brief(string(call.Args), briefColumns)))
		}
	case "tool":
		label := dim("result   ")
		if message.Status != "completed" {
			label = red(message.Status + strings.Repeat(" ", max(1, 9-len(message.Status))))
		}
		a.out.hangIn(rail, row{label}, plain(message.Tool), aside(brief(message.Text, briefColumns)))
		say(cyan("agent    "), message.Said)
	default:
		say(yellow("runtime  "), message.Text)
	}
}

func (a *app) showTrail(steps []archmax.Step) {
	kinds := make([]string, len(steps))
	for i, step := range steps {
		kinds[i] = step.Kind
	}
	for i, kind := range padded(kinds) {
		step, target := steps[i], "→ "+steps[i].To
		if step.Workflow != "" {
			target = step.Workflow + " " + step.Status
		}
		when := time.UnixMilli(step.TS).UTC().Format(time.RFC3339)
		a.out.hang(row{dim("  " + when + "  "), plain(kind + "  ")}, bold(target), aside(step.Reason))
	}
}
