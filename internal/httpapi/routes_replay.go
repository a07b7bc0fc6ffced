package httpapi

import (
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/sessions"
)

func (s *Server) replayRoutes() {
	add(s, firing(environmentPath+"/sessions/{id}/replay", "replay", "Give a new testing session the same firings, with no effect outside unless it is live", access.RunSessions, 0),
		func(c *call, in intake.NewReplay) (sessions.Receipt, error) {
			receipt, err := s.app.Intake.Replay(c, c.env, c.path("id"), in, c.envelope())
			if err != nil || !in.Live || !c.flag("wait") {
				return receipt, err
			}
			return s.app.Runner.AwaitReplay(c, receipt)
		})
}
