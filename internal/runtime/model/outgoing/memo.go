package outgoing

import (
	"runtime"
	"sync"
	"weak"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// A ToolMemo keeps a tool's bytes, in one form, for as long as the tool itself lives.
// The zero value is ready for concurrent use.
type ToolMemo struct{ encodings sync.Map }

// Get calls encode unless it knows the tool.
func (m *ToolMemo) Get(tool *model.Tool, encode func() []byte) []byte {
	key := weak.Make(tool)
	if encoded, found := m.encodings.Load(key); found {
		return encoded.([]byte)
	}
	encoded := encode()
	if _, raced := m.encodings.LoadOrStore(key, encoded); !raced {
		runtime.AddCleanup(tool, func(key weak.Pointer[model.Tool]) { m.encodings.Delete(key) }, key)
	}
	return encoded
}

// cachedPrompts is how many system prompts a client keeps encoded. A workflow has few, and all its sessions share them.
const cachedPrompts = 32

// A PromptMemo keeps the latest system prompts encoded. It is safe for concurrent use.
type PromptMemo struct{ encodings *lru.Cache[string, []byte] }

// NewPromptMemo returns an empty memo.
func NewPromptMemo() *PromptMemo {
	encodings, _ := lru.New[string, []byte](cachedPrompts) // It fails only for a size below one.
	return &PromptMemo{encodings}
}

// Get returns a request's System as a JSON string.
func (m *PromptMemo) Get(system string) []byte {
	encoded, found := m.encodings.Get(system)
	if !found {
		encoded = value.AppendString(nil, system)
		m.encodings.Add(system, encoded)
	}
	return encoded
}
