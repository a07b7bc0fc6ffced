package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/identity/access"
)

var withDiffs = []option{{"diff", "query", "boolean", "Give each change a unified diff."}}

func (s *Server) gateRoutes() {
	const e, all, one, read, write = environmentPath, environmentPath + "/checks", environmentPath + "/checks/{candidate}", access.ReadAgent, access.WriteAgent

	get(s, route{on: "GET " + e + "/gate", id: "getGate", about: "Tell what a release must pass", needs: read},
		func(c *call) (gates.Gate, error) { return c.env.Gate(c) })
	add(s, route{on: "PUT " + e + "/gate", id: "setGate", about: "Set it", needs: access.GateAgent},
		func(c *call, in gates.Gate) (gates.Gate, error) { return c.env.SetGate(c, in) })
	list(s, route{on: "GET " + e + "/gate/withheld", id: "listWithheld", about: "Tell which gates keep tools from its sessions, and how to ask for approval", needs: read},
		func(c *call) (db.Page[platform.Withholding], error) { return c.env.Withheld(c) })
	get(s, route{on: "GET " + e + "/publish", id: "previewPublish", about: "Review the draft: its permission diff, and the checks", needs: read, options: withDiffs},
		func(c *call) (platform.Review, error) { return c.env.PreviewPublish(c, c.flag("diff")) })

	add(s, route{on: "POST " + all, id: "propose", about: "Store the draft, or a descendant's content, as a candidate", needs: write, status: http.StatusCreated},
		func(c *call, in platform.NewCandidate) (platform.Review, error) { return c.env.Propose(c, in) })
	list(s, route{on: "GET " + all, id: "listCandidates", about: "List the candidates that start from the current version, newest first", needs: read},
		func(c *call) (db.Page[platform.CandidateSummary], error) { return c.env.Candidates(c, c.cursor) })
	get(s, route{on: "GET " + one, id: "getCandidate", about: "Review one", needs: read, options: withDiffs},
		func(c *call) (platform.Review, error) { return c.env.Review(c, c.path("candidate"), c.flag("diff")) })
	do(s, route{on: "DELETE " + one, id: "withdraw", about: "Delete it, with its results and approvals", needs: write},
		func(c *call) error { return c.env.Withdraw(c, c.path("candidate")) })
	add(s, route{on: "POST " + one + "/run", id: "runChecks", about: "Run its cases, or rehearse it", needs: write, options: []option{{"wait", "query", "boolean", "Answer when they have ended."}}},
		func(c *call, in platform.CheckRun) (platform.Review, error) {
			return c.env.RunChecks(c, c.path("candidate"), in, c.flag("wait"))
		})
	get(s, route{on: "POST " + one + "/approve", id: "approve", about: "Approve its widening", needs: write},
		func(c *call) (platform.Review, error) { return c.env.Approve(c, c.path("candidate")) })
	add(s, route{on: "POST " + one + "/override", id: "override", about: "Let it through whatever its checks say", needs: access.GateAgent},
		func(c *call, in platform.Override) (platform.Review, error) {
			return c.env.OverrideGate(c, c.path("candidate"), in)
		})
}
