package anthropic

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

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
		Size: func() int64 { return body.Size() - body.excess },
		Send: func(ctx context.Context, watch *transport.Watcher) (_ *model.Usage, err error) {
			if result, err = m.send(ctx, body, watch); err != nil {
				return nil, err
			}
			return result.Usage, nil
		},
		Adapt: func(failed *transport.Failure) bool {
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
	if result.stop == "max_tokens" {
		request.Progress.Warn(fmt.Sprintf("the answer of model %s was cut at its output limit: %s", m.id, m.options.RaiseOutputLimit()))
	}
	for i, call := range result.ToolCalls {
		result.ToolCalls[i].Name = outgoing.RealName(call.Name, request)
	}
	if result.Model == "" {
		result.Model = m.id
	}
	result.Reasoning = body.record.stored(m.origin, result.blocks)
	return &result.Response, nil
}

func (m *remote) send(ctx context.Context, body *body, watch *transport.Watcher) (result *answer, err error) {
	request := m.request(body)
	var secrets []string
	if m.client.authorize != nil {
		if secrets, err = m.client.authorize(ctx, &request); err != nil {
			return nil, err
		}
	}
	err = m.client.transport.Post(ctx, request, watch, func(response *bufio.Reader) (err error) {
		result, err = readAnswer(response, watch)
		return err
	})
	if failed, ok := errors.AsType[*transport.Failure](err); ok {
		for _, secret := range secrets { // AWS quotes the session token when it refuses a signature
			if secret != "" {
				failed.Message = strings.ReplaceAll(failed.Message, secret, "[hidden]")
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if failed := m.unusable(result); failed != nil {
		failed.Finished, failed.Usage = true, result.Usage
		return nil, failed
	}
	return result, nil
}

// unusable tells why a complete answer cannot be passed on.
func (m *remote) unusable(a *answer) *transport.Failure {
	switch a.stop {
	case "end_turn", "tool_use", "stop_sequence", "":
		return nil
	case "max_tokens":
		if a.Text != "" || len(a.ToolCalls) > 0 {
			return nil
		}
		return &transport.Failure{Message: "the output limit was reached before any text or tool call: " + m.options.RaiseOutputLimit()}
	case "refusal":
		return &transport.Failure{Message: strings.TrimSuffix("the model declined to answer: "+a.explanation, ": ")}
	case "model_context_window_exceeded": // the transport knows these words as an overflow
		return transport.ParseFailure(0, []byte("the answer ended with the reason "+a.stop))
	}
	// Only the provider's own tools pause a turn, and none is offered. So there is no work to keep, and another attempt will do.
	return &transport.Failure{Message: "the answer ended with the reason " + a.stop, Temporary: a.stop == "pause_turn", Botched: true}
}
