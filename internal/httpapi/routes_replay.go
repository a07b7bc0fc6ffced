package httpapi

import (
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/identity/access"
)

func (s *Server) replayRoutes() {
	add(s, firing(environmentPath+"/sessions/{id}/replay", "replay", "Give a new testing session the same firings, with no effect outside unless it is live", access.RunSessions, 0),
		func(c *call, in platform.NewReplay) (platform.Receipt, error) {
			receipt, err := c.env.Replay(c, c.path("id"), in, c.envelope())
			if err != nil || !in.Live || !c.flag("wait") {
				return receipt, err
			}
			return s.platform.AwaitReplay(c, receipt)
		})
}
