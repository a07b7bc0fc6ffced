package engine

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/runtime/model"
)

// A sideConversation is a rubric's or a grader's own conversation with a model. The
// session keeps only its cost and the effects of its calls.
type sideConversation struct {
	run     *run
	by      *caller
	speaker speaker
	request model.Request
}

func (r *run) newSideConversation(by *caller, purpose model.Purpose, modelID, system, opening string) (*sideConversation, error) {
	speaker, err := r.engine.speaker(purpose, modelID)
	by.window = speaker.InputWindow
	tools := r.offeredTo(by).specs
	return &sideConversation{run: r, by: by, speaker: speaker, request: model.Request{
		Purpose: purpose, Workflow: r.Workflow.Slug, State: by.state.Slug, System: system,
		Messages: []*model.Message{{Role: model.User, Text: opening}},
		Tools:    tools, AllTools: tools, CacheKey: r.cacheKey(system), CacheTTL: r.cacheTTL, Progress: silentProgress{run: r},
	}}, err
}

// ask calls the model once.
func (a *sideConversation) ask(ctx context.Context) (*model.Response, *batch, error) {
	r := a.run
	response, err := r.complete(ctx, a.speaker, &a.request)
	if err != nil {
		r.log.stop(err)
		return nil, nil, err
	}
	var c change
	b := r.newBatch(&c, a.by, response)
	r.charge(&c, a.by.state, a.speaker, response)
	a.request.Messages = append(a.request.Messages, &model.Message{Role: model.Assistant, Text: response.Text, ToolCalls: b.written, Reasoning: response.Reasoning})
	return response, b, r.commit(ctx, c)
}

// answer runs a response's calls.
func (a *sideConversation) answer(ctx context.Context, b *batch) error {
	results := make([]*model.Message, len(b.calls))
	err := b.schedule(func(c *call) error {
		res := a.run.performWritten(ctx, c)
		results[slices.Index(b.calls, c)] = &model.Message{Role: model.ToolResult, CallID: c.id, Text: a.run.offloadIfLong(c, res.text)}
		return a.run.storeResult(ctx, c, res)
	})
	a.request.Messages = append(a.request.Messages, results...)
	if err != nil {
		return err
	}
	_, wait := a.run.stopped()
	return wait
}
