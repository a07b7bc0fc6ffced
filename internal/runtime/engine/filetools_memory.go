package engine

import (
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
)

// A fileMemory is the workspace.Memory of one call. What the call learns is stored along with its result.
//
// In Session.Seen, a hook's paths start with hookMark, because the agent does not see what a hook
// reads. A version that the model read in place of an outdated one is followed by responseMark and
// the id of the response that asked for it.
type fileMemory struct {
	run  *run
	call *call

	mu      sync.Mutex
	learned map[string]string
}

const (
	hookMark     = "/hook/"
	responseMark = " in "
	// unseenVersion is one that no file has.
	unseenVersion = "unseen"
)

func (r *run) memoryOf(c *call) *fileMemory { return &fileMemory{run: r, call: c} }

func (m *fileMemory) key(path string) string {
	if m.call.by.authority == policy.Hook {
		return hookMark + path
	}
	return path
}

// stored falls back on the callers' sessions, since a sub-workflow may have been handed what they read.
func (m *fileMemory) stored(key string) (seen string) {
	for r := m.run; r != nil && seen == ""; r = r.parent {
		r.mu.Lock()
		seen = r.session.Seen[key]
		r.mu.Unlock()
	}
	return seen
}

func (m *fileMemory) Known(path string) string {
	m.mu.Lock()
	seen, learned := m.learned[m.key(path)]
	m.mu.Unlock()
	if !learned {
		seen = m.stored(m.key(path))
	}
	version, response, reread := strings.Cut(seen, responseMark)
	if reread && response == m.call.by.response {
		return unseenVersion // the model wrote this call before it saw what it read
	}
	return version
}

func (m *fileMemory) Learn(path, version string) {
	known := m.Known(path)
	if known == version && m.run.parent == nil {
		return
	}
	if known != "" && known != version && m.call.by.isAgent() && !m.call.tool.changes {
		version += responseMark + m.call.by.response
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.learned == nil {
		m.learned = map[string]string{}
	}
	m.learned[m.key(path)] = version
}

// Age is the root session's, less the millisecond to which stored times are rounded down.
func (m *fileMemory) Age() time.Duration {
	root := m.run
	for root.parent != nil {
		root = root.parent
	}
	root.mu.Lock()
	defer root.mu.Unlock()
	if len(root.session.Trail) == 0 {
		return 0
	}
	return root.now().Sub(time.UnixMilli(root.session.Trail[0].TS)) - time.Millisecond
}

func (m *fileMemory) change() (c change) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.learned != nil {
		c.store(session.Entry{Seen: maps.Clone(m.learned)})
	}
	return c
}
