package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
)

func TestThePromptShowsOneStateAndKeepsItsStaticBlock(t *testing.T) {
	r := newRig(t, "metadata: { note: UNSEEN }\n"+beds("summary: UNSEEN, after: [{ rubric: { instructions: UNSEEN } }]", ""),
		"AGENTS.md", "Be brief.", "workflows/nursery/WORKFLOW.md", "Water early.<!-- UNSEEN -->")
	r.config.SystemPrompt = "From the host."
	r.fire(Firing{Variables: map[string]any{"bed": "UNSEEN"}}, do(advance("done")), verdict("ok"), say(""))
	first, last := r.requests[0], r.requests[2]
	r.same(first.System, last.System)
	places := []int{}
	for _, part := range []string{"Be brief.", "From the host.", "archmax_note", "Grow things.", "Water early."} {
		places = append(places, strings.Index(first.System, part))
	}
	r.same(slices.IsSorted(places) && places[0] == 0, true)
	r.has(first.System+texts(first), "Monday", "12:00", "## Current state: sow", "Sow.", "bed", "Unsure", "!UNSEEN", "!Report.", "!Check the trays")
	r.has(first.System, "!Monday", "!Sow.")
	r.has(instructions(last), "## Current state: done", "Report.", "!Sow.")
	r.has(names(last.Tools), "archmax_reset", "!archmax_note", "!archmax_get_history")
}

func names(tools []*model.Tool) (all []string) {
	for _, tool := range tools {
		all = append(all, tool.Name)
	}
	return all
}

func texts(request model.Request) string {
	var all strings.Builder
	for _, message := range request.Messages {
		all.WriteString(message.Text + "\n")
	}
	return all.String()
}

func TestAStateRunsOnItsOwnModel(t *testing.T) {
	r := newRig(t, "settings: { model: elm }\n"+beds("after: [{ rubric: { instructions: Safe? } }]", "model: oak"))
	var asked []string
	r.config.Models = func(purpose model.Purpose, id string) (model.Model, error) {
		asked = append(asked, fmt.Sprint(purpose, ":", id))
		return r, nil
	}
	r.send(do(advance("done")), verdict("ok"), say(""))
	r.same(asked, []string{"agent:elm", "rubric:", "agent:oak"})
}

func TestAnOverflowIsSummarisedOnceAndTheTranscriptStaysWhole(t *testing.T) {
	r := newRig(t, beds("", ""))
	r.fire(Firing{Message: "Sow the kale"}, append(slices.Repeat([]reply{do(list, list)}, 4), say("Sown."))...)
	outcome := r.send(fails(model.ErrContextOverflow), say("Kale was sown."), say("Yes."))
	r.same(r.purposes(), "ASA")
	r.has(texts(r.requests[2]), "Kale was sown.", "conversation_history/", "!Sow the kale")
	r.same(r.requests[2].Messages[1].Role, model.Assistant) // no result without its call
	r.has(r.file("s", r.stored("s").Digest.Path), "Sow the kale")
	r.same([]string{outcome.Messages[0].Text, outcome.Reply}, []string{"Sow the kale", "Yes."})

	r.send(say(""))
	r.has(texts(r.requests[0]), "Kale was sown.", "!Sow the kale")
}

func TestALongConversationIsSummarisedBeforeItOverflows(t *testing.T) {
	r := newRig(t, beds("tools: { allow: [survey] }", ""))
	r.tool("survey", func(context.Context, ToolCall) (string, error) { return strings.Repeat("x", 70_000), nil })
	r.send(append(slices.Repeat([]reply{do("survey {}")}, 10), say("Summary."), say(""))...)
	r.same(r.purposes(), "AAAAAAAAAASA")
}

func TestALongMessageIsPreviewedInRequestsOnly(t *testing.T) {
	r := newRig(t, beds("", ""))
	long := strings.Repeat("row\n", maxInlineMessage)
	r.same(r.fire(Firing{Message: long}, say("")).Messages[0].Text == long, true)
	r.has(texts(r.requests[0]), "conversation_history/")
	r.same(len(texts(r.requests[0])) < 10_000, true)
}

func TestPicturesAreShownButNeverStored(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00PIXELS"
	r := newRig(t, beds("", ""))
	r.config.Images = &Images{Keep: 1}
	read := do(`read_file {"file_path":"scratchpad/attachments/leaf.png"}`, list)
	r.fire(Firing{Files: []File{{"photo", "leaf.png", strings.NewReader(png)}}}, read, read, say(""))
	messages := model.WithoutAdditions(r.requests[2].Messages)
	r.has(messages[4].Text, "no longer shown")
	r.same(messages[8].Images, []model.Image{{MediaType: "image/png", Data: []byte(png)}})
	records, _, _ := r.config.Store.Read(t.Context(), "s")
	r.has(fmt.Sprintf("%s %v", records, r.events), "is shown below", "!PIXELS")

	r.config.Images = nil
	r.send(read, say(""))
	for _, message := range r.requests[1].Messages {
		r.same(len(message.Images), 0)
	}
}
