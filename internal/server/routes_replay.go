package server

import (
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/platform/access"
)

func (s *Server) replayRoutes() {
	get(s, firing(environmentPath+"/sessions/{id}/replay", "replay", "Give a new testing session the same firings", access.RunSessions, 0),
		func(c *call) (platform.Receipt, error) { return c.env.Replay(c, c.path("id"), c.envelope()) })
}
