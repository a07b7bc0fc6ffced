package openai

import (
	"bufio"
	"context"
	"fmt"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// Complete leaves retries to the transport. If the server refuses the shape of the request, it sends another shape.
func (m *remote) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	adapted := m.expected()
	body := m.encode(request, adapted)
	var result *answer
	// A model may choose to say nothing, but as its first answer to a person that is more often a glitch.
	maySayNothing := !awaitsFirstAnswer(request)
	err := m.client.transport.Do(ctx, transport.Call{
		Model: m.id, Options: m.options, Progress: request.Progress,
		Size: func() int64 { return body.Size() - outgoing.PictureExcess(request) },
		Send: func(ctx context.Context, watch *transport.Watcher) (*model.Usage, error) {
			post := transport.Request{URL: body.url, Header: m.client.header, Body: body.Reader, Size: body.Size()}
			err := m.client.transport.Post(ctx, post, watch, func(response *bufio.Reader) (err error) {
				if result, err = readAnswer(response, body.form.newReader(watch)); err != nil {
					return err
				}
				addLiteLLMCost(result.Usage, watch.Header())
				if failed := m.unusable(result, maySayNothing); failed != nil {
					maySayNothing = maySayNothing || result.empty()
					return failed
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			return result.Usage, nil
		},
		Adapt: func(failed *transport.Failure) bool {
			if outgoing.RefusesPictures(failed, request) {
				request.Progress.Warn(fmt.Sprintf("model %s at %s refused a request with pictures, so it is sent again without them", m.id, m.client.host))
				request = outgoing.WithoutPictures(request)
				body = m.encode(request, adapted)
				return true
			}
			change, changed := m.adapt(request, adapted, body, failed)
			if change != 0 {
				adapted, body = adapted|change, changed
			}
			return change != 0
		},
	})
	if err != nil {
		return nil, err
	}
	m.learn(adapted, request.Progress)
	result.reasoning.Fresh = adapted.has(dropsReasoning)
	return m.response(result, request), nil
}

// An answer is what an attempt read, in either form.
type answer struct {
	model.Response
	reasoning reasoning
	// finish is the server's word for why the answer ended, and refusal the text with which the model declined.
	finish, refusal string
}

func (m *remote) response(a *answer, request *model.Request) *model.Response {
	if endingOf(a.finish) == cutShort {
		request.Progress.Warn(fmt.Sprintf("the answer of model %s was cut at its output limit: %s", m.id, m.options.RaiseOutputLimit()))
	} else if a.empty() && awaitsFirstAnswer(request) {
		request.Progress.Warn(fmt.Sprintf("model %s answered twice with neither text nor a tool call", m.id))
	}
	m.checkPromptLength(request, a.Usage)
	for i, call := range a.ToolCalls {
		a.ToolCalls[i].Name = outgoing.RealName(call.Name, request)
	}
	if a.Model == "" {
		a.Model = m.id
	}
	a.Reasoning = a.reasoning.stored(m.origin)
	return &a.Response
}
