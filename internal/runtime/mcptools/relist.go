package mcptools

import (
	"context"
	"reflect"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// usualLifetime is for a list without a ttlMs. Over HTTP no stream is kept open between calls, so a list_changed can go unheard.
	usualLifetime    = time.Minute
	shortestLifetime = time.Second
	longestLifetime  = 24 * time.Hour
	// relistTimeout is how long a slow server may hold up a session that could go on with the list that it has.
	relistTimeout = 5 * time.Second
)

// A toolList is replaced, and never changed.
type toolList struct {
	tools   []listedTool
	expires time.Time
}

func listLifetime(ttlMs int64) time.Duration {
	if ttlMs <= 0 {
		return usualLifetime
	}
	return max(shortestLifetime, time.Duration(min(ttlMs, longestLifetime.Milliseconds()))*time.Millisecond)
}

// withoutCaching keeps the SDK from answering for the server, since a list is taken off the wire.
func withoutCaching(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
			list.TTLMs = 0
		}
		return result, err
	}
}

func (s *server) currentList() *toolList {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listed
}

func (s *server) readList(ctx context.Context, l *link) error {
	list, err := l.listTools(ctx)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listed != nil && !reflect.DeepEqual(s.listed.tools, list.tools) {
		s.changes++
	}
	s.listed = list
	return nil
}

// revision reads the list again if it is out of date, and counts its changes.
func (s *server) revision(ctx context.Context) int64 {
	if l := s.claimRelisting(); l != nil {
		timed, cancel := context.WithTimeout(ctx, relistTimeout)
		defer cancel()
		// After a failure the old list serves, and the next call finds out what is wrong with the link.
		_ = s.readList(timed, l)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changes
}

// claimRelisting gives the current link if its list is out of date. Those who come meanwhile go on with the old list.
func (s *server) claimRelisting() *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil || !s.latest.ended() || s.latest.link == nil {
		return nil
	}
	if !s.latest.link.listChanged.Swap(false) && time.Now().Before(s.listed.expires) {
		return nil
	}
	s.listed = &toolList{s.listed.tools, time.Now().Add(usualLifetime)}
	return s.latest.link
}
