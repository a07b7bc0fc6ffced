package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity/access"
)

var withDiffs = []option{{"diff", "query", "boolean", "Give each change a unified diff."}}

func (s *Server) gateRoutes() {
	const e, all, one, read, write = environmentPath, environmentPath + "/checks", environmentPath + "/checks/{candidate}", access.ReadAgent, access.WriteAgent

	list(s, route{on: "GET /inbox/releases", id: "listWaitingReleases", about: "List the releases that wait for your approval", needs: access.ReadOrganization},
		func(c *call) (db.Page[gate.WaitingRelease], error) { return s.app.Gate.Inbox(c, c.caller, c.cursor) })
	get(s, route{on: "GET " + e + "/gate", id: "getGate", about: "Tell what a release must pass", needs: read},
		func(c *call) (gate.Gate, error) { return s.app.Gate.Gate(c, c.env) })
	add(s, route{on: "PUT " + e + "/gate", id: "setGate", about: "Set it", needs: access.GateAgent},
		func(c *call, in gate.Gate) (gate.Gate, error) { return s.app.Gate.SetGate(c, c.env, in) })
	list(s, route{on: "GET " + e + "/gate/withheld", id: "listWithheld", about: "Tell which gates keep tools from its sessions, and how to ask for approval", needs: read},
		func(c *call) (db.Page[gate.Withholding], error) { return s.app.Gate.Withheld(c, c.env) })
	get(s, route{on: "GET " + e + "/publish", id: "previewPublish", about: "Review the draft: its permission diff, and the checks", needs: read, options: withDiffs},
		func(c *call) (gate.Review, error) { return s.app.Gate.PreviewPublish(c, c.env, c.flag("diff")) })

	add(s, route{on: "POST " + all, id: "propose", about: "Store the draft, or a descendant's content, as a candidate", needs: write, status: http.StatusCreated},
		func(c *call, in gate.NewCandidate) (gate.Review, error) { return s.app.Gate.Propose(c, c.env, in) })
	list(s, route{on: "GET " + all, id: "listCandidates", about: "List the candidates that start from the current version, newest first", needs: read},
		func(c *call) (db.Page[gate.CandidateSummary], error) {
			return s.app.Gate.Candidates(c, c.env, c.cursor)
		})
	get(s, route{on: "GET " + one, id: "getCandidate", about: "Review one", needs: read, options: withDiffs},
		func(c *call) (gate.Review, error) {
			return s.app.Gate.Review(c, c.env, c.path("candidate"), c.flag("diff"))
		})
	do(s, route{on: "DELETE " + one, id: "withdraw", about: "Delete it, with its results and approvals", needs: write},
		func(c *call) error { return s.app.Gate.Withdraw(c, c.env, c.path("candidate")) })
	add(s, route{on: "POST " + one + "/run", id: "runChecks", about: "Run its cases, or rehearse it", needs: write, options: []option{{"wait", "query", "boolean", "Answer when they have ended."}}},
		func(c *call, in gate.CheckRun) (gate.Review, error) {
			return s.app.Gate.RunChecks(c, c.env, c.path("candidate"), in, c.flag("wait"))
		})
	get(s, route{on: "POST " + one + "/approve", id: "approve", about: "Approve its widening", needs: write},
		func(c *call) (gate.Review, error) { return s.app.Gate.Approve(c, c.env, c.path("candidate")) })
	add(s, route{on: "POST " + one + "/override", id: "override", about: "Let it through whatever its checks say", needs: access.GateAgent},
		func(c *call, in gate.Override) (gate.Review, error) {
			return s.app.Gate.OverrideGate(c, c.env, c.path("candidate"), in)
		})
}
