package archmax

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/archmax/archmax/internal/base/value"
)

// NewTool makes a tool of a function. The schema that the model sees comes from
// In, a struct whose `json` tags name the arguments and whose `jsonschema` tags
// describe them; a field without omitempty or omitzero is required. Arguments
// that break the schema never reach run. A string result is returned as it is,
// and any other as JSON.
//
// It panics if In has no JSON Schema of type object.
func NewTool[In, Out any](name, description string, run func(ctx context.Context, args In) (Out, error)) Tool {
	schema, err := jsonschema.For[In](nil)
	if err == nil && schema.Type != "object" {
		err = fmt.Errorf("%T is not a struct or a map", *new(In))
	}
	var resolved *jsonschema.Resolved
	if err == nil {
		resolved, err = schema.Resolve(nil)
	}
	if err != nil {
		panic(fmt.Sprintf("archmax.NewTool(%q): %v", name, err))
	}
	return Tool{
		Name: name, Description: description, Parameters: value.JSON(schema),
		Run: func(ctx context.Context, call ToolCall) (string, error) {
			args, err := decodeArgs[In](resolved, call.Args)
			if err != nil {
				return "", fmt.Errorf("invalid arguments: %w", err)
			}
			out, err := run(context.WithValue(ctx, callKey{}, call), args)
			if text, isText := any(out).(string); isText || err != nil {
				return text, err
			}
			encoded, err := json.Marshal(out)
			return string(encoded), err
		},
	}
}

// decodeArgs validates first. That also refuses "Amount" beside a guarded
// "amount", which encoding/json would let overwrite it.
func decodeArgs[In any](schema *jsonschema.Resolved, data []byte) (args In, err error) {
	var plain any
	if err := json.Unmarshal(data, &plain); err != nil {
		return args, err
	}
	if err := schema.Validate(plain); err != nil {
		return args, err
	}
	err = value.Unmarshal(data, &args)
	return args, err
}

type callKey struct{}

// CallFrom tells a function given to [NewTool] which call it is answering.
func CallFrom(ctx context.Context) ToolCall {
	call, _ := ctx.Value(callKey{}).(ToolCall)
	return call
}
