package cases

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// How much of the session the judge reads.
const (
	maxValueChars  = 800
	maxRecordChars = 12_000
)

// question is what the judge is asked.
func question(criterion string, o *engine.Outcome) string {
	reply := cmp.Or(o.Reply, "(The agent said nothing.)")
	record := cmp.Or(strings.Join(newest(recordOf(o)), "\n"), "(The record is empty.)")
	return fmt.Sprintf("Criterion: %s\n\nReply:\n%s\n\nRecord:\n%s", criterion, fenced(reply), fenced(record))
}

// fenced encloses text in a fence that the text cannot close.
func fenced(text string) string {
	longest, run := 2, 0
	for _, char := range text {
		if run++; char != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + text + "\n" + fence
}

func recordOf(o *engine.Outcome) []string {
	var entries []string
	withResult := resultsOf(o.Messages)
	for i, message := range o.Messages {
		closing := i == len(o.Messages)-1 && o.Reply != ""
		switch {
		case message.Answers != "": // it is shown with its call
		case message.Note != "":
			entries = append(entries, entry("[runtime:"+message.Note+"] ", message.Text))
		case message.Role == model.Assistant && !closing && strings.TrimSpace(message.Text) != "":
			entries = append(entries, entry("[assistant] ", message.Text))
		}
		for _, made := range message.ToolCalls {
			c := withResult(made)
			text := entry("[tool] ", c.tool) + " (" + c.status + ")" + entry("\n  input: ", string(c.Args))
			if c.status != session.CallPending {
				text += entry("\n  output: ", c.output)
			}
			entries = append(entries, text)
		}
	}
	return entries
}

// entry indents a value's further lines, so that none can pose as another entry.
func entry(label, text string) string {
	return label + strings.ReplaceAll(cut(text, maxValueChars), "\n", "\n    ")
}

// newest replaces the oldest entries of a long record with their number.
func newest(entries []string) []string {
	chars := 0
	for i, entry := range slices.Backward(entries) {
		if chars += utf8.RuneCountInString(entry) + 1; chars > maxRecordChars {
			return append([]string{fmt.Sprintf("(Earlier entries left out: %d.)", i+1)}, entries[i+1:]...)
		}
	}
	return entries
}
