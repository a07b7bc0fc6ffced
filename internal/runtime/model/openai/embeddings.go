package openai

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// maxDimensions is above the size of any common model's vectors.
const maxDimensions = 8192

// Embed returns a vector for each text, in their order and all of one length. Its errors are those of [transport.Client.Do].
func (c *Client) Embed(ctx context.Context, id string, texts []string, meter transport.Meter) (vectors [][]float32, err error) {
	body := value.JSON(map[string]any{"model": id, "input": texts, "encoding_format": "float"})
	request := transport.Request{
		URL: c.embeddingsURL, Header: c.header, Size: int64(len(body)),
		Body: func() io.ReadCloser { return io.NopCloser(bytes.NewReader(body)) },
	}
	tooLong := false
	err = c.transport.Do(ctx, transport.Call{
		Model: id, Options: transport.Options{Meter: meter}, Progress: model.Quiet{},
		Size: func() int64 { return request.Size },
		Send: func(ctx context.Context, watch *transport.Watcher) (*model.Usage, error) {
			var answer embeddings
			err := c.transport.Post(ctx, request, watch, func(response *bufio.Reader) (err error) {
				vectors, err = answer.read(response, len(texts))
				return err
			})
			return answer.counts(), err
		},
		Adapt: func(failed *transport.Failure) bool {
			// llama.cpp says this with the status 500, which would pass for an outage.
			if tooLong = failed.Mentions("too large to process", "larger than the max context", "exceeds the context length"); tooLong {
				failed.Temporary = false
			}
			return false
		},
	})
	if err != nil && tooLong {
		return nil, fmt.Errorf("%w: %s", model.ErrContextOverflow, err.Error())
	}
	return vectors, err
}

// embeddings is the endpoint's answer.
type embeddings struct {
	Data []struct {
		Index     int
		Embedding []float32
	}
	Usage usage
	Error any
}

func (e *embeddings) counts() *model.Usage {
	if input := tokens(e.Usage.Prompt, e.Usage.Input, e.Usage.Total); input > 0 {
		return &model.Usage{InputTokens: input}
	}
	return nil
}

func (e *embeddings) read(response io.Reader, count int) ([][]float32, error) {
	data, err := transport.ReadAll(response)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil, transport.NotAnAnswer(data)
	}
	if err := transport.Decode(data, e); err != nil {
		return nil, err
	}
	if e.Error != nil {
		return nil, transport.ParseFailure(0, data)
	}
	unusable := &transport.Failure{Finished: len(e.Data) > 0, Usage: e.counts(),
		Message: fmt.Sprintf("the response does not have one vector for each text, all of the same length of up to %d numbers", maxDimensions)}
	if len(e.Data) != count {
		return nil, unusable
	}
	numbered := false // Some endpoints leave the index out, and keep the order.
	for _, item := range e.Data {
		numbered = numbered || item.Index != 0
	}
	vectors := make([][]float32, count)
	for at, item := range e.Data {
		if numbered {
			at = item.Index
		}
		size := len(item.Embedding)
		if at < 0 || at >= count || vectors[at] != nil || size == 0 || size > maxDimensions || size != len(e.Data[0].Embedding) {
			return nil, unusable
		}
		vectors[at] = item.Embedding
	}
	return vectors, nil
}
