package local

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/term"
)

// showTranscript shortens tool calls and their results; the JSON has them whole.
func (w *workspace) showTranscript(ctx context.Context, id string, asJSON bool) error {
	transcript, err := w.archive().Transcript(ctx, id)
	if err != nil {
		return err
	}
	if asJSON {
		w.Out.JSON(transcript)
		return nil
	}
	w.Out.Line(term.Bold("Conversation"))
	state := ""
	for _, message := range transcript.Messages {
		if message.State != state && message.Role != "tool" {
			state = message.State
			w.Out.Line(term.Cyan("● "), term.Bold(term.OneLine(state)))
		}
		w.showMessage(message)
	}
	w.Out.Heading("Trail")
	w.showTrail(transcript.Trail)
	return nil
}

func (w *workspace) showMessage(message archmax.TranscriptMessage) {
	say := func(speaker term.Span, text string) {
		if text = strings.TrimSpace(text); text != "" {
			w.Out.ParagraphIn(rail, term.Row{speaker}, term.Plain(text))
		}
	}
	switch {
	case message.Role == "user":
		say(term.Green("user     "), message.Text)
	case message.Role == "assistant":
		say(term.Cyan("agent    "), message.Text)
		for _, call := range message.ToolCalls {
			w.Out.ParagraphIn(rail, term.Row{term.Dim("call     ")}, term.Plain(call.Name), term.Note(term.Shorten(string(call.Args), term.QuoteColumns)))
		}
	case message.Role == "tool" || message.Answers != "":
		label := term.Dim("result   ")
		if message.Status != "completed" {
			label = term.Red(message.Status + strings.Repeat(" ", max(1, 9-len(message.Status))))
		}
		w.Out.ParagraphIn(rail, term.Row{label}, term.Plain(message.Tool), term.Note(term.Shorten(message.Text, term.QuoteColumns)))
		say(term.Cyan("agent    "), message.Said)
	default:
		say(term.Yellow("runtime  "), message.Text)
	}
}

func (w *workspace) showTrail(steps []archmax.Step) {
	kinds := make([]string, len(steps))
	for i, step := range steps {
		kinds[i] = step.Kind
	}
	for i, kind := range term.Pad(kinds) {
		step, target := steps[i], "→ "+steps[i].To
		if about := cmp.Or(step.Workflow, step.Tool); about != "" {
			target = about + " " + step.Status
		}
		when := time.UnixMilli(step.TS).UTC().Format(time.RFC3339)
		w.Out.Paragraph(term.Row{term.Dim("  " + when + "  "), term.Plain(kind + "  ")}, term.Bold(target), term.Note(step.Reason))
	}
}
