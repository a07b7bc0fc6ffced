package transport

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/archmax/archmax/internal/base/value"
)

// maxValueBytes bounds one event, or a response that is not streamed.
const maxValueBytes = 32 << 20

// ReadAll reads a response that is not streamed.
func ReadAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxValueBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxValueBytes {
		return nil, valueTooLarge()
	}
	return data, nil
}

// CutShort is the failure of a response that ended too early.
func CutShort() error {
	return &Failure{Message: "the response ended before the answer was complete", Temporary: true}
}

func valueTooLarge() error {
	return &Failure{Message: "the response holds a JSON value larger than the limit of 32 MiB"}
}

// Decode reads JSON from an endpoint. Broken JSON is a temporary failure, and JSON of another shape a permanent one.
func Decode(data []byte, into any) error {
	if err := value.CountText(data).Check(); err != nil {
		return &Failure{Message: "the response " + err.Error()}
	}
	err := json.Unmarshal(data, into, value.Lenient)
	if err == nil {
		return nil
	}
	if _, broken := errors.AsType[*jsontext.SyntacticError](err); broken {
		return &Failure{Message: "the response is not valid JSON: " + err.Error(), Temporary: true}
	}
	return NotAnAnswer(data)
}

// NotAnAnswer is the failure of a response that is something else, such as a web page.
func NotAnAnswer(data []byte) error {
	return &Failure{Message: "the response is not a model's answer, so check the base URL: " + string(data[:min(len(data), maxErrorBytes)])}
}
