package httpapi

import (
	"strconv"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/identity/access"
)

func (s *Server) decisionRoutes() {
	list(s, route{on: "GET /inbox", id: "listInbox", about: "List the decisions that wait for you, newest first", needs: access.ReadOrganization},
		func(c *call) (db.Page[decisions.Waiting], error) { return s.app.Decisions.Inbox(c, c.caller, c.cursor) })
	get(s, route{on: "GET " + environmentPath + "/sessions/{id}/evidence/{seq}/{path...}", id: "readEvidence", about: "Read a file as a decision showed it", needs: access.ReadAgent},
		func(c *call) (out download, err error) {
			seq, err := c.decisionSeq()
			if err != nil {
				return out, err
			}
			out.Download, err = s.app.Decisions.OpenEvidence(c, c.env, c.path("id"), seq, c.path("path"))
			return out, err
		})
	get(s, route{on: "GET " + environmentPath + "/sessions/{id}/previews/{seq}/{path...}", id: "previewEvidence", about: "Read the text of a decision's file, such as a PDF", needs: access.ReadAgent},
		func(c *call) (decisions.EvidencePreview, error) {
			seq, err := c.decisionSeq()
			if err != nil {
				return decisions.EvidencePreview{}, err
			}
			return s.app.Decisions.PreviewEvidence(c, c.env, c.path("id"), seq, c.path("path"))
		})
	list(s, route{on: "GET " + environmentPath + "/receipts", id: "listReceipts", about: "List who decided what, newest first", needs: access.ReadAgent,
		options: []option{{"sessionId", "query", "string", "Only that session's, even if it is deleted."}}},
		func(c *call) (db.Page[decisions.Attestation], error) {
			return s.app.Decisions.Receipts(c, c.env, c.query("sessionId"), c.cursor)
		})
}

func (c *call) decisionSeq() (int, error) {
	seq, err := strconv.Atoi(c.path("seq"))
	if err != nil {
		return 0, problem.Invalid("input.invalid", "A decision's seq is a whole number, such as 1.")
	}
	return seq, nil
}
