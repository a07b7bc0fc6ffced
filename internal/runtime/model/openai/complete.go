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
	adapted := m.learned()
	body := m.encode(request, adapted)
	var result *answer
	err := m.client.transport.Do(ctx, transport.Call{
		Model: m.id, Options: m.options, Progress: request.Progress,
		Size: func() int64 { return body.Size() - outgoing.PictureExcess(request) },
		Send: func(ctx context.Context, watch *transport.Watcher) (_ *model.Usage, err error) {
			if result, err = m.client.send(ctx, body, watch); err != nil {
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
	return m.response(result, request), nil
}

func (c *Client) send(ctx context.Context, body *body, watch *transport.Watcher) (result *answer, err error) {
	request := transport.Request{URL: body.url, Header: c.header, Body: body.Reader, Size: body.Size()}
	err = c.transport.Post(ctx, request, watch, func(response *bufio.Reader) (err error) {
		result, err = readAnswer(response, body.form.newReader(watch))
		return err
	})
	return result, err
}

// An answer is what an attempt read, in either form.
type answer struct {
	model.Response
	reasoning reasoning
	// finish is in the chat form's words.
	finish string
}

// unusable tells why a complete answer cannot be passed on.
func (a *answer) unusable() *transport.Failure {
	switch {
	case a.finish == "error", a.finish == "insufficient_system_resource":
		return &transport.Failure{Message: "the answer ended with the reason " + a.finish, Temporary: true}
	case a.finish == "content_filter":
		return &transport.Failure{Message: "the provider's content filter stopped the answer"}
	case a.finish == "length" && a.Text == "" && len(a.ToolCalls) == 0:
		return &transport.Failure{Message: "the output limit was reached before any text or tool call: raise ARCHMAX_MAX_TOKENS"}
	}
	return nil
}

func (m *remote) response(a *answer, request *model.Request) *model.Response {
	if a.finish == "length" {
		request.Progress.Warn(fmt.Sprintf("the answer of model %s was cut at its output limit: raise ARCHMAX_MAX_TOKENS", m.id))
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
