// Package recording keeps what a case's sessions exchanged with models and
// outside tools, and answers a later run from that. Everything else, from hooks
// to governance, runs for real both times.
package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/policy"
)

const (
	// In version 1, the end of the system prompt told the current state. Since version 2, messages tell what changes.
	formatVersion = 2
	maxBytes      = 64 << 20
)

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)

// A File is one case's recording.
type File struct {
	Version    int       `json:"recording"`
	RecordedAt time.Time `json:"recordedAt"`
	// Models names those that answered.
	Models []string `json:"models,omitempty"`
	// InputWindows decide when a conversation is summarised. The key is the id that the workflow asks for.
	InputWindows map[string]int `json:"inputWindows,omitempty"`
	// Tools has, by workflow, those that its connections served.
	Tools    map[string][]tool `json:"tools,omitempty"`
	Sessions []*thread         `json:"sessions"`
}

// A tool that the workflow does not grant is never shown to a model, so it has no Description or Parameters.
type tool struct {
	Name        string          `json:"name"`
	Connection  string          `json:"connection,omitempty"`
	Description text            `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Paths       []pathArg       `json:"paths,omitempty"`
	ReadOnly    bool            `json:"readOnly,omitempty"`
}

type pathArg struct {
	Name   string        `json:"name"`
	Access policy.Access `json:"access"`
}

// A thread is one session. It asks a model one thing at a time, so its requests
// have an order, although those of parallel sub-workflows do not.
type thread struct {
	// Dispatch is empty for the case's own session.
	Dispatch  string     `json:"subWorkflow,omitempty"`
	Requests  []exchange `json:"requests,omitempty"`
	ToolCalls []toolCall `json:"toolCalls,omitempty"`
}

// An exchange leaves out what its request shares with the last one of the same
// conversation. So a file grows linearly, and an edit to a prompt shows once.
type exchange struct {
	place
	System     *text     `json:"system,omitempty"`
	StateBlock *text     `json:"stateBlock,omitempty"`
	Tools      *[]string `json:"tools,omitempty"`
	// Dropped counts the newest messages of the conversation that this request lacks.
	Dropped  int       `json:"dropped,omitempty"`
	Messages []message `json:"messages,omitempty"`
	Answer   answer    `json:"answer"`
}

// A place is where a request comes from.
type place struct {
	Purpose  model.Purpose `json:"purpose"`
	Workflow string        `json:"workflow"`
	State    string        `json:"state"`
	// Model is the id that the workflow asks for, if any.
	Model string `json:"model,omitempty"`
}

type answer struct {
	Text  text        `json:"text,omitempty"`
	Calls []modelCall `json:"calls,omitempty"`
	Error string      `json:"error,omitempty"`
	// Overflow and TimedOut are the errors that the engine acts on.
	Overflow bool `json:"overflow,omitempty"`
	TimedOut bool `json:"timedOut,omitempty"`
}

type modelCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
	// Garbled is arguments that are not JSON.
	Garbled string `json:"garbled,omitempty"`
}

type toolCall struct {
	// ID is that of a model's call. A script's has none that lasts.
	ID         string `json:"id,omitempty"`
	Tool       string `json:"tool"`
	Connection string `json:"connection,omitempty"`
	Args       any    `json:"args"`
	Result     text   `json:"result,omitempty"`
	Error      *text  `json:"error,omitempty"`

	// Structured is what facts read in place of Result.
	Structured json.RawMessage `json:"structured,omitempty"`
	// Unknown marks an Error after which nobody knew whether the call had taken effect.
	Unknown bool `json:"unknown,omitempty"`
	// after counts the session's requests before the call.
	after int
}

// A text of several lines is stored as a list of them, so that a diff shows the one that changed.
type text string

func (t text) MarshalJSON() ([]byte, error) {
	if lines := strings.Split(string(t), "\n"); len(lines) > 1 {
		return value.JSON(lines), nil
	}
	return value.JSON(string(t)), nil
}

func (t *text) UnmarshalJSON(data []byte) error {
	var lines []string
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	err := json.Unmarshal(data, &lines)
	*t = text(strings.Join(lines, "\n"))
	return err
}

// Encode gives the file's content.
func (f *File) Encode() ([]byte, error) {
	data := append(value.Indented(f), '\n')
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	return data, nil
}

// Read opens a recording. Its error does not repeat the name.
func Read(files fs.FS, name string) (*File, error) {
	opened, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(opened, maxBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxBytes {
		return nil, errTooLarge
	}
	return decode(textfile.Text(data))
}

func decode(content string) (*File, error) {
	f := &File{}
	err := value.Unmarshal([]byte(content), f)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON: %w", 1+strings.Count(content[:min(int(syntax.Offset), len(content))], "\n"), err)
	}
	switch {
	case f.Version > formatVersion:
		return nil, fmt.Errorf("it was written by a newer archmax (format %d)", f.Version)
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case f.Version < 1 || slices.Contains(f.Sessions, nil):
		return nil, errors.New("it is not a recording")
	}
	return f, nil
}
