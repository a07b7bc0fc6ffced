package anthropic_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
)

// A wireRequest has every field that the client may send. Any other is refused.
type wireRequest struct {
	Version     string   `json:"anthropic_version"`
	Model       string   `json:"model"`
	MaxTokens   int      `json:"max_tokens"`
	Stream      bool     `json:"stream"`
	Temperature *float64 `json:"temperature"`
	Thinking    struct {
		Type   string `json:"type"`
		Budget int    `json:"budget_tokens"`
	} `json:"thinking"`
	Output     map[string]string `json:"output_config"`
	ToolChoice map[string]string `json:"tool_choice"`
	Tools      []object          `json:"tools"`
	System     []object          `json:"system"`
	Messages   []struct {
		Role    string   `json:"role"`
		Content []object `json:"content"`
	} `json:"messages"`
}

type object = map[string]any

// A reading is what the API makes of a request that keeps its rules.
type reading struct {
	wireRequest
	// prefixes has a hash of all that comes up to each block, and marked the places of the cache markers among them.
	prefixes []string
	marked   []int
	offered  []string
	thoughts int
}

var plainName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// readRequest applies the rules in Anthropic's documentation.
func readRequest(body []byte, beta string) (*reading, error) {
	r := &reading{prefixes: []string{""}}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r.wireRequest); err != nil {
		return nil, err
	}
	err := errors.Join(r.checkSettings(), r.readTools(), r.readMessages())
	if len(r.marked) > 4 {
		err = errors.Join(err, errors.New("at most 4 blocks may have cache_control"))
	}
	if changes := regexp.MustCompile(`"(defer_loading|tool_addition|tool_removal)"`).Match(body); changes && beta != "mid-conversation-tool-changes-2026-07-01" {
		err = errors.Join(err, errors.New("changing tools needs its beta"))
	}
	return r, err
}

func (r *reading) checkSettings() error {
	switch old := strings.Contains(r.Model, "4-5"); {
	case r.MaxTokens < 1:
		return errors.New("max_tokens: field required")
	case r.Thinking.Type == "enabled" && (r.Model == newest || r.Thinking.Budget < 1024 || r.Thinking.Budget >= r.MaxTokens):
		return errors.New("thinking.budget_tokens is not valid")
	case r.Thinking.Type == "adaptive" && old:
		return errors.New("adaptive thinking is not supported on this model")
	}
	return nil
}

func (r *reading) readTools() error {
	for _, tool := range r.Tools {
		name, _ := tool["name"].(string)
		schema, _ := tool["input_schema"].(object)
		if !plainName.MatchString(name) || schema["type"] != "object" || schema["oneOf"] != nil {
			return fmt.Errorf("tool %q is not valid", name)
		}
		if tool["defer_loading"] == nil {
			r.offered = append(r.offered, name)
		}
		r.include("tool", tool)
	}
	if len(r.Tools) > 0 && len(r.offered) == 0 {
		return errors.New("at least one tool must not be deferred")
	}
	for _, block := range r.System {
		if err := r.readBlock("system", block); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) readMessages() error {
	before, open := "assistant", []any{}
	for i, message := range r.Messages {
		if len(message.Content) == 0 || !slices.Contains([]string{"assistant user", "user assistant", "user system", "system assistant"}, before+" "+message.Role) {
			return fmt.Errorf("messages.%d: %s with %d blocks after %s", i, message.Role, len(message.Content), before)
		}
		for _, block := range message.Content {
			switch isResult := block["type"] == "tool_result"; {
			case isResult && slices.Contains(open, block["tool_use_id"]):
				open = slices.DeleteFunc(open, func(id any) bool { return id == block["tool_use_id"] })
			case isResult, message.Role == "user" && len(open) > 0:
				return fmt.Errorf("messages.%d: each tool_use needs its tool_result first in the next message", i)
			case block["type"] == "tool_use":
				open = append(open, block["id"])
			}
			if err := r.readBlock(message.Role, block); err != nil {
				return fmt.Errorf("messages.%d: %w", i, err)
			}
		}
		before = message.Role
	}
	if before == "assistant" || len(open) > 0 {
		return errors.New("the conversation must end with a user message")
	}
	return nil
}

func (r *reading) readBlock(role string, block object) error {
	switch block["type"] {
	case "text":
		if strings.TrimSpace(block["text"].(string)) == "" {
			return errors.New("text content blocks must contain non-whitespace text")
		}
	case "tool_use":
		if _, isObject := block["input"].(object); !isObject || len(r.Tools) == 0 || !plainName.MatchString(block["id"].(string)) || !plainName.MatchString(block["name"].(string)) {
			return errors.New("tool_use is not valid")
		}
	case "thinking":
		if r.thoughts++; block["thinking"] == nil || block["cache_control"] != nil {
			return errors.New("thinking is not valid")
		}
		if block["signature"] != r.prefix() && !strings.Contains(r.Model, "-4-") {
			return errors.New("the thinking block is bound to a different conversation")
		}
	case "tool_addition", "tool_removal":
		name := block["tool"].(object)["name"].(string)
		known := slices.ContainsFunc(r.Tools, func(tool object) bool { return tool["name"] == name })
		if role != "system" || !known || slices.Contains(r.offered, name) == (block["type"] == "tool_addition") {
			return fmt.Errorf("%s of %s is not valid", block["type"], name)
		}
		if r.offered = slices.DeleteFunc(r.offered, func(other string) bool { return other == name }); block["type"] == "tool_addition" {
			r.offered = append(r.offered, name)
		}
	}
	r.include(role, block)
	return nil
}

func (r *reading) include(role string, block object) {
	if block["cache_control"] != nil {
		r.marked = append(r.marked, len(r.prefixes))
		delete(block, "cache_control")
	}
	r.prefixes = append(r.prefixes, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, r.prefix(), role, value.JSON(block)))))
}

func (r *reading) prefix() string { return r.prefixes[len(r.prefixes)-1] }

// useCache returns how many blocks are read from a cache, and writes the marked places to it. Each marker looks 20 blocks back.
func (r *reading) useCache(cache map[string]bool) (read int) {
	for _, mark := range r.marked {
		for i := max(0, mark-19); i <= mark; i++ {
			if cache[r.prefixes[i]] {
				read = max(read, i)
			}
		}
	}
	for _, mark := range r.marked {
		cache[r.prefixes[mark]] = true
	}
	return read
}
