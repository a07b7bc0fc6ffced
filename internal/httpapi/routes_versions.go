package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

func (s *Server) versionRoutes() {
	const e, read, write, created = environmentPath, access.ReadAgent, access.WriteAgent, http.StatusCreated
	s.gateRoutes()

	get(s, route{on: "GET " + e + "/changes", id: "listChanges", about: "List the pending changes", needs: read, options: withDiffs},
		func(c *call) (content.PendingChanges, error) { return s.app.Content.Changes(c, c.env, c.flag("diff")) })
	add(s, route{on: "POST " + e + "/publish", id: "publish", about: "Commit every pending change as one version", needs: write, status: created},
		func(c *call, in publishing.Publication) (publishing.Release, error) {
			return s.app.Publishing.Publish(c, c.env, in)
		})
	add(s, route{on: "POST " + e + "/discard", id: "discard", about: "Return the draft to the current version", needs: write},
		func(c *call, in content.Reviewed) (none, error) { return none{}, s.app.Content.Discard(c, c.env, in) })
	add(s, route{on: "POST " + e + "/restore", id: "restore", about: "Make a new version with an earlier one's content", needs: write, status: created},
		func(c *call, in publishing.Restoration) (publishing.Release, error) {
			return s.app.Publishing.Restore(c, c.env, in)
		})

	list(s, route{on: "GET " + e + "/versions", id: "listVersions", about: "List the versions, newest first", needs: read},
		func(c *call) (db.Page[versions.Version], error) { return s.app.Content.Versions(c, c.env, c.cursor) })
	get(s, route{on: "GET " + e + "/versions/{commit}", id: "getVersion", about: "Describe a version, with what it changed", needs: read, options: withDiffs},
		func(c *call) (content.VersionDetail, error) {
			return s.app.Content.Version(c, c.env, c.path("commit"), c.flag("diff"))
		})

	get(s, route{on: "GET " + e + "/promote", id: "previewPromote", about: "Tell what a promote would do, and what blocks it", needs: read, options: withDiffs},
		func(c *call) (publishing.Preview, error) {
			return s.app.Publishing.PreviewPromote(c, c.env, c.flag("diff"))
		})
	add(s, route{on: "POST " + e + "/promote", id: "promote", about: "Replace the parent's content with this environment's", needs: write, status: created},
		func(c *call, in publishing.Promotion) (publishing.Release, error) {
			return s.app.Publishing.Promote(c, c.env, in)
		})
	add(s, route{on: "POST " + e + "/promote/undo", id: "undoPromote", about: "Restore what the parent had before this environment's promote", needs: write, status: created},
		func(c *call, in breakage.Forcing) (publishing.Release, error) {
			return s.app.Publishing.UndoPromote(c, c.env, in)
		})
}
