package evaluations

import (
	"context"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A failed case keeps the end of its transcript, since its session is only in memory. These bound it.
const (
	keptMessages   = 40
	keptCharacters = 1000
)

// A caseResult is a case's result as an evaluation stores it.
type caseResult struct {
	cases.Result
	File       string `json:"file"`
	Transcript []line `json:"transcript,omitempty"`
}

// A line is a message, or a call of Tool whose arguments are the Text.
type line struct {
	Role string `json:"role"`
	Tool string `json:"tool,omitempty"`
	Text string `json:"text"`
}

func withTranscript(ctx context.Context, store session.Store, result cases.Result) caseResult {
	kept := caseResult{Result: result, File: result.File}
	if result.Verdict.Status != cases.Failed || result.SessionID == "" {
		return kept
	}
	s, err := session.Load(ctx, store, result.SessionID)
	if err != nil {
		return kept // the case failed before its session began
	}
	for _, message := range s.Messages[max(0, len(s.Messages)-keptMessages):] {
		if message.Text != "" {
			kept.Transcript = append(kept.Transcript, line{Role: string(message.Role), Text: value.Shorten(message.Text, keptCharacters)})
		}
		for _, call := range message.ToolCalls {
			kept.Transcript = append(kept.Transcript, line{string(message.Role), call.Name, value.Shorten(string(call.Args), keptCharacters)})
		}
	}
	return kept
}
