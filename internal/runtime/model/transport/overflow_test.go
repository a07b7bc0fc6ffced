package transport

import (
	"context"
	"errors"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

func TestOverflowIsRecognisedInEachProvidersWords(t *testing.T) {
	client, _ := New(Endpoint{BaseURL: "https://models.invalid"})
	for _, c := range []struct {
		status   int
		message  string
		overflow bool
	}{
		{400, "Input is too long for requested model.", true},
		{400, "This model's maximum prompt length is 131072 but the request contains 140000 tokens.", true},
		{0, "Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens", true},
		{400, "The number of tokens to keep from the initial prompt is greater than the context length", true},
		{400, "Invalid request: Your request exceeded model token limit: 262144", true},
		{400, "input length and `max_tokens` exceed context limit: 198000 + 8000 > 200000", true},
		{500, "Context size has been exceeded.", true},
		{429, "Request too large on tokens per min (TPM). The input or output tokens must be reduced in order to run successfully.", true},
		{413, "", true},
		{429, "Too many tokens, please wait before trying again.", false},
		{429, "Quota exceeded for metric: generate_content_free_tier_input_token_count", false},
		{400, "max_tokens exceeds the limit of 8192", false},
	} {
		failed := ParseFailure(c.status, value.JSON(map[string]string{"error": c.message}))
		failed.Temporary = false
		err := client.Do(t.Context(), Call{Progress: model.Quiet{}, Send: func(context.Context, *Watcher) (*model.Usage, error) { return nil, failed }})
		if errors.Is(err, model.ErrContextOverflow) != c.overflow {
			t.Errorf("%d %q: got %v", c.status, c.message, err)
		}
	}
}
