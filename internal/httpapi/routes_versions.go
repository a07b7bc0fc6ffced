package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/access"
)

func (s *Server) versionRoutes() {
	const e, read, write, created = environmentPath, access.ReadAgent, access.WriteAgent, http.StatusCreated
	s.gateRoutes()

	get(s, route{on: "GET " + e + "/changes", id: "listChanges", about: "List the pending changes", needs: read, options: withDiffs},
		func(c *call) (platform.PendingChanges, error) { return c.env.Changes(c, c.flag("diff")) })
	add(s, route{on: "POST " + e + "/publish", id: "publish", about: "Commit every pending change as one version", needs: write, status: created},
		func(c *call, in platform.Publication) (platform.Release, error) { return c.env.Publish(c, in) })
	add(s, route{on: "POST " + e + "/discard", id: "discard", about: "Return the draft to the current version", needs: write},
		func(c *call, in platform.Reviewed) (none, error) { return none{}, c.env.Discard(c, in) })
	add(s, route{on: "POST " + e + "/restore", id: "restore", about: "Make a new version with an earlier one's content", needs: write, status: created},
		func(c *call, in platform.Restoration) (platform.Release, error) { return c.env.Restore(c, in) })

	list(s, route{on: "GET " + e + "/versions", id: "listVersions", about: "List the versions, newest first", needs: read},
		func(c *call) (db.Page[versions.Version], error) { return c.env.Versions(c, c.cursor) })
	get(s, route{on: "GET " + e + "/versions/{commit}", id: "getVersion", about: "Describe a version, with what it changed", needs: read, options: withDiffs},
		func(c *call) (platform.VersionDetail, error) {
			return c.env.Version(c, c.path("commit"), c.flag("diff"))
		})

	get(s, route{on: "GET " + e + "/promote", id: "previewPromote", about: "Tell what a promote would do, and what blocks it", needs: read, options: withDiffs},
		func(c *call) (platform.Preview, error) { return c.env.PreviewPromote(c, c.flag("diff")) })
	add(s, route{on: "POST " + e + "/promote", id: "promote", about: "Replace the parent's content with this environment's", needs: write, status: created},
		func(c *call, in platform.Promotion) (platform.Release, error) { return c.env.Promote(c, in) })
	add(s, route{on: "POST " + e + "/promote/undo", id: "undoPromote", about: "Restore what the parent had before this environment's promote", needs: write, status: created},
		func(c *call, in platform.Forcing) (platform.Release, error) { return c.env.UndoPromote(c, in) })
}
