package httpapi

import (
	"net/http"
	"strconv"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
)

const kitPath = "/kits/{kit}"

func (c *call) kit() *platform.KitScope { return c.caller.Kit(c.path("kit")) }

func (c *call) taggedKit(kit platform.Kit, err error) (platform.Kit, error) {
	c.tag(strconv.FormatInt(kit.Revision, 10))
	return kit, err
}

func (s *Server) kitRoutes() {
	const manage, document, link = access.ManageKits, kitPath + "/knowledge/{path...}", environmentPath + "/kit"

	list(s, route{on: "GET /kits", id: "listKits", about: "List the kits", needs: manage, options: []option{{"project", "query", "string", "Only those of the project with this slug."}}},
		func(c *call) (db.Page[platform.Kit], error) { return c.caller.Kits(c, c.query("project"), c.cursor) })
	add(s, route{on: "POST /kits", id: "createKit", about: "Create a kit", needs: manage, status: http.StatusCreated},
		func(c *call, in platform.NewKit) (platform.Kit, error) { return c.taggedKit(c.caller.CreateKit(c, in)) })
	get(s, route{on: "GET " + kitPath, id: "getKit", about: "Describe a kit, with who is linked to it", needs: manage},
		func(c *call) (platform.Kit, error) { return c.taggedKit(c.kit().Get(c)) })
	add(s, route{on: "PATCH " + kitPath, id: "changeKit", about: "Change a kit, for every linked environment", needs: manage, options: append([]option{confirmation}, conditions...)},
		func(c *call, in platform.KitChange) (platform.Kit, error) {
			return c.taggedKit(c.kit().Change(c, in, c.condition()))
		})
	do(s, route{on: "DELETE " + kitPath, id: "deleteKit", about: "Delete a kit that has no links", needs: manage},
		func(c *call) error { return c.kit().Delete(c) })
	get(s, route{on: "GET " + kitPath + "/tools", id: "listKitTools", about: "Ask the kit's MCP servers for their tools", needs: manage},
		func(c *call) (db.Page[platform.ServerTools], error) { return c.kit().Tools(c) })

	list(s, route{on: "GET " + kitPath + "/knowledge", id: "listKnowledge", about: "List the documents", needs: manage},
		func(c *call) (db.Page[platform.KnowledgeFile], error) { return c.kit().Knowledge(c, c.cursor) })
	get(s, route{on: "GET " + document, id: "readKnowledge", about: "Read a document", needs: manage},
		func(c *call) (out download, err error) {
			out.Download, err = c.kit().OpenKnowledge(c, c.path("path"))
			return out, err
		})
	add(s, route{on: "PUT " + document, id: "writeKnowledge", about: "Store and index a document", needs: manage, limit: knowledge.MaxFileBytes, options: conditions},
		func(c *call, in upload) (platform.KnowledgeFile, error) {
			return c.kit().PutKnowledge(c, c.path("path"), platform.Upload(in))
		})
	do(s, route{on: "DELETE " + document, id: "deleteKnowledge", about: "Delete a document", needs: manage},
		func(c *call) error { return c.kit().DeleteKnowledge(c, c.path("path")) })
	get(s, route{on: "GET " + kitPath + "/search", id: "searchKnowledge", about: "Find the best passages, as an agent would", needs: manage,
		options: []option{{"query", "query", "string", "Words, with no syntax."}}},
		func(c *call) (db.Page[knowledge.Hit], error) { return c.kit().Search(c, c.query("query")) })

	get(s, route{on: "GET " + link, id: "getLink", about: "Tell which kit is linked", needs: access.ReadAgent},
		func(c *call) (platform.KitLink, error) { return c.env.Kit(c) })
	add(s, route{on: "PUT " + link, id: "link", about: "Link a kit, or change the link's variables", needs: manage, options: []option{confirmation}},
		func(c *call, in platform.NewLink) (platform.KitLink, error) { return c.env.Link(c, in) })
	do(s, route{on: "DELETE " + link, id: "unlink", about: "Unlink the kit", needs: manage, options: []option{confirmation}},
		func(c *call) error { return c.env.Unlink(c) })

	s.sandboxRoutes()
	s.tenantRoutes()
}
